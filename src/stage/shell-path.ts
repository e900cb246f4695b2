import path from 'node:path';

/** Returns a path in the stage's `shell` directory. Commands can write to some of its subdirectories, but not to it. */
export const getShellPath = (stage: { directory: string }, ...segments: string[]): string =>
  path.join(stage.directory, 'shell', ...segments);
