import path from 'node:path';
import { findInHome } from '../../common/files/paths.ts';
import { toStagePath } from '../../sandbox/search-path.ts';
import { readHookFiles } from '../hook-files.ts';
import type { LanguageEnvironment } from '../shared/environment.ts';
import { filterIniKeys, filterTomlKeys, findToolHome, readSettingsFile } from '../shared/user-settings.ts';
import { platform } from '../../common/platform.ts';

const PIP_KEY_PATTERN = /^((extra[-_])?index[-_]url|trusted[-_]host|find[-_]links|cert|proxy|timeout)$/;
const UV_KEYS = ['index', 'index-url', 'extra-index-url', 'native-tls'];

const USER_PIP_CONFIG_PATHS = [
  '.config/pip/pip.conf',
  '.pip/pip.conf',
  'Library/Application Support/pip/pip.conf',
  'AppData/Roaming/pip/pip.ini',
];
const PIP_CONFIG_PATH = platform.isWindows ? 'pip/pip.ini' : '.pip/pip.conf';
const UV_CONFIG_PATH = '.config/uv/uv.toml';
const UV_INTERPRETER_CACHE = 'data/uv/python';

function createIndexSettings(): Record<string, string> {
  const pipConfig = readSettingsFile(process.env.PIP_CONFIG_FILE ?? findInHome(...USER_PIP_CONFIG_PATHS));
  return {
    [PIP_CONFIG_PATH]: filterIniKeys(pipConfig, PIP_KEY_PATTERN),
    [UV_CONFIG_PATH]: filterTomlKeys(readSettingsFile(findInHome(UV_CONFIG_PATH)), UV_KEYS),
  };
}

export const pythonEnvironment: LanguageEnvironment = {
  programs: ['python3', 'python'],
  inheritedVariablePattern: /PYENV_VERSION/,
  fileVariablePattern: /REQUESTS_CA_BUNDLE|PIP_CERT|PIP_FIND_LINKS/,
  registryVariablePattern:
    /PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|FIND_LINKS|DEFAULT_TIMEOUT)|UV_((EXTRA_)?INDEX_URL|(DEFAULT_)?INDEX|NATIVE_TLS)/,
  variables: {
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    // Python validates bytecode by size and whole-second mtime, so it would miss a quick switch between two trees.
    PYTHONDONTWRITEBYTECODE: '1',
    UV_LINK_MODE: 'copy',
  },
  offlineVariables: { PIP_RETRIES: '0', UV_OFFLINE: '1', UV_NO_SYNC: '1' },
  toolchainHomes: { PYENV_ROOT: ['.pyenv'], CONDA_PREFIX: [], VIRTUAL_ENV: [] },
  // Only `lib` is exposed, because the user base is usually ~/.local, which also holds keyrings.
  findToolchain() {
    const userBase = process.env.PYTHONUSERBASE ?? (platform.isLinux ? findInHome('.local') : undefined);
    if (!userBase) return undefined;
    return { variables: { PYTHONUSERBASE: userBase }, readablePaths: [path.join(userBase, 'lib')] };
  },
  installationMarkers: ['conda-meta', 'pyvenv.cfg'],
  setUp: ({ checkoutRoot, stageRoot, hookDirectory, hasFile, getCachePath }) => ({
    seeds: [
      {
        source: hasFile('pyproject.toml') ? findToolHome('UV_PYTHON_INSTALL_DIR', '.local/share/uv/python') : undefined,
        target: UV_INTERPRETER_CACHE,
        linkDepth: 1,
      },
    ],
    getHomeFiles: createIndexSettings,
    getHookFiles: () => ({ ...readHookFiles('python/hooks/editable', '.'), roots: `${checkoutRoot}\0${stageRoot}` }),
    getVariables: ({ VIRTUAL_ENV }) => ({
      // Virtualenvs record this path, so it must be the same for every stage.
      UV_PYTHON_INSTALL_DIR: getCachePath(UV_INTERPRETER_CACHE),
      ...(VIRTUAL_ENV && { VIRTUAL_ENV: toStagePath(VIRTUAL_ENV, checkoutRoot, stageRoot) }),
    }),
    appendedSearchPaths: { PYTHONPATH: hookDirectory },
  }),
};
