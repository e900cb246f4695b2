import { layersRule } from './layers.ts';
import { vocabularyRule } from './vocabulary.ts';

export default { meta: { name: 'fixproof' }, rules: { layers: layersRule, vocabulary: vocabularyRule } };
