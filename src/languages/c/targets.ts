import path from 'node:path';
import { listDirectoryEntries, tryOrUndefined } from '../../common/files/paths.ts';
import { isLikelyTestPath } from '../../common/test-paths.ts';
import { joinPath } from '../project.ts';
import { readStageFile, type RunnerContext } from '../runner.ts';
import { toRepositoryPath } from '../shared/event-reports.ts';
import { BUILD_DIRECTORY } from './projects.ts';

/** An empty file of this name makes CMake describe its targets, through its file API. */
export const TARGET_QUERY_PATH = '.cmake/api/v1/query/codemodel-v2';
const REPLY_DIRECTORY = '.cmake/api/v1/reply';

export interface CmakeTarget {
  name: string;
  /** Such as `EXECUTABLE` or `SHARED_LIBRARY`. */
  type: string;
  /** The base name of the file that it builds. */
  fileName?: string;
  /** The absolute paths of the files that it builds. */
  artifacts: string[];
  /** Relative to the repository root. */
  sources: string[];
}

interface TargetReply {
  name: string;
  type: string;
  nameOnDisk?: string;
  artifacts?: { path: string }[];
  sources?: { path: string }[];
}

export const isTestProgram = ({ type, sources }: CmakeTarget): boolean =>
  type === 'EXECUTABLE' && sources.some(isLikelyTestPath);

/** Returns the targets of the last configuration, or none if the project is not configured. */
export function readTargets(context: RunnerContext): CmakeTarget[] {
  const replyDirectory = joinPath(context.directory, BUILD_DIRECTORY, REPLY_DIRECTORY);
  const replies = listDirectoryEntries(path.join(context.root, replyDirectory))
    .filter(({ name }) => name.startsWith('target-'))
    .flatMap(
      ({ name }) =>
        tryOrUndefined(() => JSON.parse(readStageFile(joinPath(replyDirectory, name), context)) as TargetReply) ?? [],
    );
  return replies.map(({ name, type, nameOnDisk, artifacts = [], sources = [] }) => ({
    name,
    type,
    fileName: nameOnDisk,
    artifacts: artifacts.map((artifact) =>
      path.resolve(context.root, context.directory, BUILD_DIRECTORY, artifact.path),
    ),
    sources: sources.map((source) => toRepositoryPath(source.path, context)),
  }));
}
