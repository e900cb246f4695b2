import path from 'node:path';
import { findInHome } from '../common/files/paths.ts';
import { LANGUAGES } from '../languages/registry.ts';
import type { LanguageEnvironment } from '../languages/shared/environment.ts';
import { findToolHome, readSettingsFile } from '../languages/shared/user-settings.ts';
import { platform } from '../common/platform.ts';

/** Tools that belong to no single language: the operating system, git, version managers and pre-commit. */
const COMMON_ENVIRONMENT: LanguageEnvironment = {
  inheritedVariablePattern:
    /LANG|LANGUAGE|LC_[A-Z]+|TZ|USER|LOGNAME|USERNAME|ASDF_[A-Z]+_VERSION|ASDF_DIR|PATHEXT|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|OS|PROCESSOR_[A-Z]+|NUMBER_OF_PROCESSORS|PROGRAMDATA|(COMMON)?PROGRAM(FILES|FILES\(X86\)|W6432)/,
  fileVariablePattern: /(NIX_)?SSL_CERT_FILE|SSL_CERT_DIR|CURL_CA_BUNDLE|GIT_SSL_CAINFO/,
  // Commands run unattended, so they must not page, prompt or watch.
  variables: {
    CI: 'true',
    TERM: 'dumb',
    PAGER: 'cat',
    GIT_PAGER: 'cat',
    GIT_EDITOR: 'true',
    GIT_TERMINAL_PROMPT: '0',
    // The system's git configuration can name a credential helper.
    GIT_CONFIG_NOSYSTEM: '1',
  },
  toolchainHomes: { ASDF_DATA_DIR: ['.asdf'], MISE_DATA_DIR: ['.local/share/mise'] },
  installationMarkers: ['shims'],
  homeLinks: { '.cache': 'general', 'Library/Caches': 'general', '.local/share': 'data' },
  setUp: ({ hasFile, getCachePath, homeDirectory }) => ({
    seeds: [
      {
        source: hasFile('.pre-commit-config.yaml') ? findToolHome('PRE_COMMIT_HOME', '.cache/pre-commit') : undefined,
        target: 'general/pre-commit',
        linkDepth: 1,
      },
    ],
    getHomeFiles: () => ({ '.tool-versions': readSettingsFile(findInHome('.tool-versions')) }),
    getVariables: ({ TMPDIR }) => ({
      HOME: homeDirectory,
      PRE_COMMIT_HOME: getCachePath('general/pre-commit'),
      ...(platform.isWindows && {
        USERPROFILE: homeDirectory,
        APPDATA: path.join(homeDirectory, '.config'),
        // Python's install manager and other tools keep their runtimes here. Caches have their own variables.
        LOCALAPPDATA: process.env.LOCALAPPDATA,
        TEMP: TMPDIR,
        TMP: TMPDIR,
      }),
    }),
  }),
};

export const ENVIRONMENTS: (LanguageEnvironment & { name: string })[] = [
  { name: 'common', ...COMMON_ENVIRONMENT },
  ...LANGUAGES.map(({ name, environment }) => ({ name, ...environment })),
];

/** Merges the records that `select` gives for all environments. */
export const mergeEnvironmentRecords = <T>(
  select: (environment: LanguageEnvironment) => Record<string, T> | undefined,
): Record<string, T> => Object.assign({}, ...ENVIRONMENTS.map(select));
