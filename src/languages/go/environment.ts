import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { findInHome } from '../../common/files/paths.ts';
import { platform } from '../../common/platform.ts';
import type { Variables } from '../../sandbox/command-environment.ts';
import type { LanguageEnvironment } from '../shared/environment.ts';
import { filterIniKeys, findSubdirectory, findToolHome, readSettingsFile } from '../shared/user-settings.ts';

const BUILD_CACHE = 'general/go-build';
const SETTING_KEY_PATTERN = /^GO(FLAGS|PRIVATE|NOPROXY|NOSUMDB|SUMDB|TOOLCHAIN|INSECURE|PROXY)$/;

/** Reads the user's `go env -w` settings. */
function readUserSettings(): Variables {
  const file = findInHome('.config/go/env', 'Library/Application Support/go/env', 'AppData/Roaming/go/env');
  const settings = filterIniKeys(readSettingsFile(file), SETTING_KEY_PATTERN);
  return Object.fromEntries([...settings.matchAll(/^(\w+)=(.*)$/gm)].map((match) => match.slice(1)));
}

function findUserDownloads(): string | undefined {
  const goPath = findToolHome('GOPATH', 'go')?.split(path.delimiter)[0];
  return findSubdirectory(process.env.GOMODCACHE || (goPath && path.join(goPath, 'pkg/mod')), 'cache/download');
}

export const goEnvironment: LanguageEnvironment = {
  programs: ['go'],
  inheritedVariablePattern:
    /GO(OS|ARCH|FLAGS|TOOLCHAIN|EXPERIMENT|PRIVATE|NOPROXY|NOSUMDB|SUMDB|INSECURE)|CGO_(ENABLED|[A-Z]+FLAGS)/,
  registryVariablePattern: /GOPROXY/,
  offlineVariables: { GOPROXY: 'off' },
  toolchainHomes: { GOROOT: [] },
  installationMarkers: ['pkg/tool'],
  caches: ['go'],
  setUp({ hasFile, getCachePath }) {
    const userSettings = readUserSettings();
    const userDownloads = hasFile('go.mod') ? findUserDownloads() : undefined;
    // Windows cannot link files without privileges, and the cache is too large to copy.
    const userBuildCache =
      hasFile('go.mod') && !platform.isWindows
        ? findToolHome('GOCACHE', '.cache/go-build', 'Library/Caches/go-build')
        : undefined;
    return {
      readablePaths: [userDownloads],
      // Each entry is named by the hash of its inputs or of its content, so none can stand for changed code.
      seeds: [{ source: userBuildCache, target: BUILD_CACHE, linkDepth: 2, immutableFilePattern: /-[ad]$/ }],
      getVariables(inherited) {
        // As in Go itself, a variable overrides the setting of the same name.
        const variables = { ...userSettings, ...inherited };
        const isOffline = inherited.GOPROXY === 'off';
        return {
          ...variables,
          GOCACHE: getCachePath(BUILD_CACHE),
          GOPATH: getCachePath('go'),
          // Go makes its downloads read-only by default, which would prevent deleting the cache.
          GOFLAGS: `-modcacherw ${variables.GOFLAGS ?? ''}`.trim(),
          ...(userDownloads && isOffline && { GOPROXY: `${pathToFileURL(userDownloads).href},off`, GONOSUMDB: '*' }),
        };
      },
    };
  },
};
