import os from 'node:os';
import path from 'node:path';
import type { CacheSeed, LanguageEnvironment } from '../shared/environment.ts';
import { filterIniKeys, findSubdirectory, findToolHome, readSettingsFile } from '../shared/user-settings.ts';
import { platform } from '../../common/platform.ts';

const NPMRC_KEY_PATTERN =
  /^((@[^:]+:)?registry|cafile|strict-ssl|(https-|no)?proxy|legacy-peer-deps|engine-strict|ignore-scripts|install-links|install-strategy|package-lock|lockfile-version|omit-lockfile-registry-resolved|min(imum)?-release-age|nodedir|node-linker|shell-emulator|enable-pre-post-scripts|auto-install-peers|resolution-mode|[a-z-]*(hoist|workspace|peer)[a-z-]*(\[\])?)$/;

const PNPM_CONFIG_PATH = `${platform.isMacOS ? 'Library/Preferences' : '.config'}/pnpm/rc`;
const PNPM_CACHE = 'data/pnpm';
const COREPACK_CACHE = 'general/node/corepack';

/** Merges the two files, because the project's .npmrc counts as a secret file and is empty on the stage. */
export function createNpmrc(projectNpmrc: string): string {
  const userNpmrc = readSettingsFile(process.env.NPM_CONFIG_USERCONFIG ?? path.join(os.homedir(), '.npmrc'));
  return filterIniKeys(`${userNpmrc}\n${projectNpmrc}`, NPMRC_KEY_PATTERN);
}

const findSeeds = (): CacheSeed[] => [
  {
    source: findToolHome('COREPACK_HOME', '.cache/node/corepack', 'AppData/Local/node/corepack'),
    target: COREPACK_CACHE,
    linkDepth: 3,
  },
  {
    source: findSubdirectory(findToolHome('PNPM_HOME', '.local/share/pnpm', 'Library/pnpm'), '.tools'),
    target: `${PNPM_CACHE}/.tools`,
    linkDepth: 2,
  },
];

export const javascriptEnvironment: LanguageEnvironment = {
  programs: ['node'],
  inheritedVariablePattern: /NODENV_VERSION|COREPACK_(ENABLE_[A-Z_]+|INTEGRITY_KEYS)/,
  fileVariablePattern: /NODE_EXTRA_CA_CERTS|NPM_CONFIG_CAFILE/,
  registryVariablePattern: /NPM_CONFIG_REGISTRY|YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_NPM_REGISTRY/,
  variables: {
    COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
    COREPACK_ENABLE_AUTO_PIN: '0',
    npm_config_update_notifier: 'false',
    // Copied dependencies were installed at another path, which would make pnpm install them again.
    pnpm_config_verify_deps_before_run: 'false',
  },
  offlineVariables: { npm_config_fetch_retries: '0' },
  toolchainHomes: {
    NODENV_ROOT: ['.nodenv'],
    NVM_DIR: ['.nvm'],
    VOLTA_HOME: ['.volta'],
    PLAYWRIGHT_BROWSERS_PATH: ['.cache/ms-playwright', 'Library/Caches/ms-playwright', 'AppData/Local/ms-playwright'],
    PUPPETEER_CACHE_DIR: ['.cache/puppeteer'],
    CYPRESS_CACHE_FOLDER: ['.cache/Cypress', 'Library/Caches/Cypress', 'AppData/Local/Cypress/Cache'],
  },
  // Packages load their siblings, also in pnpm's shared store.
  findInstallation: (directory) => /^.*?[\\/](node_modules|store[\\/]v\d+[\\/]links)(?=[\\/]|$)/.exec(directory)?.[0],
  homeLinks: { '.npm': 'npm', '.yarn': 'yarn' },
  setUp({ hasFile, getCachePath, readBaseFile }) {
    const pnpmStore = getCachePath(`${PNPM_CACHE}/store`);
    return {
      seeds: hasFile('package.json') ? findSeeds() : [],
      getHomeFiles: async () => ({
        '.npmrc': createNpmrc(await readBaseFile('.npmrc')),
        // By default, pnpm creates a store on the stage when it cannot hard-link to its own from the sandbox.
        [PNPM_CONFIG_PATH]: `store-dir=${pnpmStore}\npackage-import-method=clone-or-copy\n`,
      }),
      // Tools record these paths, so they must be the same for every stage.
      getVariables: () => ({
        PNPM_HOME: getCachePath(PNPM_CACHE),
        pnpm_config_store_dir: pnpmStore,
        COREPACK_HOME: getCachePath(COREPACK_CACHE),
      }),
    };
  },
};
