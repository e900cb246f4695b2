import * as z from 'zod/mini';
import type { GuardedFiles } from '../../stage/files/guarded-files.ts';
import { defineTool, type AgentTool } from './tool.ts';

/** Opens the stage lazily, when a tool first needs it. */
export type GuardedFilesProvider = () => Promise<GuardedFiles>;

const path = z.string();
const line = z.optional(z.number());

export const createReadTools = (getFiles: GuardedFilesProvider): AgentTool[] => [
  defineTool({
    name: 'read',
    description: 'Read a file, image or directory. A negative `from` counts lines from the end.',
    input: z.object({ path, from: line, to: line }),
    effect: 'reads',
    describe: ({ path }) => `Reading ${path}`,
    run: async ({ path, from, to }) => (await getFiles()).read(path, { from, to }),
  }),
  defineTool({
    name: 'search',
    description: 'Search files by regular expression. A match on a definition shows its body.',
    input: z.object({ pattern: z.string(), path: z.optional(path) }),
    effect: 'reads',
    describe: ({ pattern }) => `Searching for ${pattern}`,
    async run({ pattern, path }) {
      const { expandHits } = await import('./search-context.ts');
      return (await getFiles()).search(pattern, { path, expandHits });
    },
  }),
];

export const createWriteTools = (getFiles: GuardedFilesProvider): AgentTool[] => [
  defineTool({
    name: 'edit',
    description: 'Replace text that occurs once in a file. Keep `old` short, without line numbers.',
    input: z.object({ path, old: z.string(), new: z.string() }),
    effect: 'writes',
    describe: ({ path }) => `Editing ${path}`,
    run: async (input) => (await getFiles()).edit(input.path, input.old, input.new),
  }),
  defineTool({
    name: 'write',
    description: 'Create a file.',
    input: z.object({ path, content: z.string() }),
    effect: 'writes',
    describe: ({ path }) => `Writing ${path}`,
    run: async ({ path, content }) => (await getFiles()).write(path, content),
  }),
  defineTool({
    name: 'remove',
    description: 'Delete a file, or rename it to `to`.',
    input: z.object({ path, to: z.optional(path) }),
    effect: 'writes',
    describe: ({ path, to }) => (to ? `Renaming ${path} to ${to}` : `Deleting ${path}`),
    run: async ({ path, to }) => (to ? (await getFiles()).rename(path, to) : (await getFiles()).remove(path)),
  }),
];
