// Loaded before every test. It sets up a clean environment and an empty home directory, and keeps the toolchains
// available.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const PRESERVED_VARIABLE_PATTERN =
  /^(PATH|PATHEXT|LANG|TERM|DISPLAY|CI|SYSTEMROOT|COMSPEC|JAVA_HOME|GO[A-Z]+|FIXPROOF_TEST_.*)$|_(CA_?CERTS|CA_BUNDLE|CERT|CERT_FILE|CERT_DIR|CAINFO|PROXY)$/i;
const TOOLCHAIN_DIRECTORIES = { RUSTUP_HOME: '.rustup', CARGO_HOME: '.cargo', PYENV_ROOT: '.pyenv' };

const toolchains = Object.entries(TOOLCHAIN_DIRECTORIES)
  .map(([name, directory]) => [name, process.env[name] ?? path.join(os.homedir(), directory)])
  .filter(([, directory]) => fs.existsSync(directory));
const temporaryRoot = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'fixproof-test-')));
const home = path.join(temporaryRoot, 'home');
fs.mkdirSync(home);
fs.writeFileSync(
  path.join(home, '.gitconfig'),
  '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
);

for (const name of Object.keys(process.env)) if (!PRESERVED_VARIABLE_PATTERN.test(name)) delete process.env[name];
Object.assign(process.env, Object.fromEntries(toolchains), {
  HOME: home,
  USERPROFILE: home,
  FIXPROOF_HOME: path.join(temporaryRoot, 'state'),
  GIT_CONFIG_NOSYSTEM: '1',
  // The tests start the CLI hundreds of times.
  NODE_COMPILE_CACHE: path.join(temporaryRoot, 'compile-cache'),
});
process.on('exit', () => fs.rmSync(temporaryRoot, { recursive: true, force: true }));

/** Creates an empty directory, which is deleted when the test process exits. */
export const createTempDirectory = (name = 'case') => fs.mkdtempSync(path.join(temporaryRoot, `${name}-`));
