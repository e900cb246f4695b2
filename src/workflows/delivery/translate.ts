import { createTranslationTool } from '../../agent/tools/answer-tools.ts';
import { hashContent } from '../../common/text/format.ts';
import { sanitizeMarkdown } from '../../common/text/untrusted.ts';
import type { Services } from '../engine/step-context.ts';
import { isEnglish } from '../model/step-models.ts';

/** Translates Fixproof's fixed `phrases` into the configured language. Models write their own text in that language. */
export async function translatePhrases<Key extends string>(
  { models, loadProject }: Services<'models' | 'loadProject'>,
  phrases: Record<Key, string>,
): Promise<Record<Key, string>> {
  const { language, playbook } = await loadProject();
  if (isEnglish(language)) return phrases;
  const keys = Object.keys(phrases);
  const translations = await models.ask<string[]>('classify', {
    conversation: `translate-${hashContent(phrases)}`,
    // A constant turn id lets every step execution reuse the recorded answer.
    id: 'phrases',
    system: playbook.translate,
    tools: [createTranslationTool(keys.length)],
    buildOpening: async () => [{ type: 'text', text: `Into ${language}: ${JSON.stringify(Object.values(phrases))}` }],
    userMessages: 'ignore',
    answerToolName: '`translation`',
  });
  const entries = keys.map((key, index) => [key, sanitizeMarkdown(translations[index] as string)]);
  return Object.fromEntries(entries) as Record<Key, string>;
}
