import * as z from 'zod/mini';
import { defineGroup, defineSetting } from '../define.ts';

const definePatternSetting = (description: string) =>
  defineSetting(z.array(z.string()), [], `${description} Patterns as in .gitignore.`);

const restrictionSettings = {
  deny: definePatternSetting('Further files that are never read or written.'),
  ask: definePatternSetting('Further files that change only with the user’s consent.'),
};

export const guardSettings = {
  guard: defineGroup({
    ...restrictionSettings,
    allow: definePatternSetting('Files that look like secrets, CI or migrations but are not.'),
  }),
};

export const repositoryGuardSettings = { guard: defineGroup(restrictionSettings) };
