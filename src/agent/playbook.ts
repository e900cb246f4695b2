import { readFileSync } from 'node:fs';
import path from 'node:path';

export const PROMPT_NAMES = [
  'classify',
  'engineer',
  'investigate',
  'combine',
  'reproduce',
  'fix',
  'review',
  'inspect',
  'mend',
  'conflicts',
  'heal',
  'revise',
  'describe',
  'setup',
  'translate',
  'member',
] as const;
export type PromptName = (typeof PROMPT_NAMES)[number];
export type Playbook = Record<PromptName, string>;

/** The path at which a repository can override the built-in prompt `promptName`. */
export const getPromptOverridePath = (promptName: PromptName): string => `.fixproof/playbook/${promptName}.md`;

export function loadPlaybook(readOverride: (path: string) => string | undefined): Playbook {
  const readBuiltInPrompt = (promptName: PromptName) =>
    readFileSync(path.join(import.meta.dirname, 'playbook', `${promptName}.md`), 'utf8');
  const entries = PROMPT_NAMES.map((promptName) => [
    promptName,
    readOverride(getPromptOverridePath(promptName))?.trim() || readBuiltInPrompt(promptName).trim(),
  ]);
  return Object.fromEntries(entries) as Playbook;
}
