import fs from 'node:fs';
import path from 'node:path';
import { filterOutermost, joinPath } from '../project.ts';
import type { BuildDirectoryRules } from '../shared/dependencies.ts';
import { BUILD_DIRECTORY } from './projects.ts';
import { TARGET_QUERY_PATH } from './targets.ts';
import { copyObjects, extractSettings, findUserBuild } from './user-build.ts';

/** Many projects default to an optimized build, which compiles more slowly and disables assertions. */
const DEFAULT_SETTINGS = 'CMAKE_BUILD_TYPE:STRING=Debug\n';

export const cmakeBuildDirectories: BuildDirectoryRules = {
  findDirectories(files) {
    const scripts = files.filter((file) => path.posix.basename(file) === 'CMakeLists.txt');
    const directories = filterOutermost(scripts.map((file) => path.posix.dirname(file)));
    return directories.map((directory) => joinPath(directory, BUILD_DIRECTORY));
  },
  initialize({ directory, stageRoot, checkoutRoot }) {
    const queryFile = path.join(stageRoot, directory, TARGET_QUERY_PATH);
    fs.mkdirSync(path.dirname(queryFile), { recursive: true });
    fs.writeFileSync(queryFile, '');
    const userBuild = findUserBuild(path.dirname(path.join(checkoutRoot, directory)));
    const buildDirectory = path.join(stageRoot, directory);
    fs.writeFileSync(
      path.join(buildDirectory, 'CMakeCache.txt'),
      userBuild ? extractSettings(userBuild) : DEFAULT_SETTINGS,
    );
    if (userBuild) copyObjects(userBuild, { buildDirectory, sourceDirectory: path.dirname(buildDirectory) });
  },
};
