import type { Language } from '../language.ts';
import { shellGrammar } from './grammar.ts';

export const shell: Language = {
  name: 'shell',
  grammar: shellGrammar,
  harness: { interpreters: ['sh', 'bash'] },
};
