import { statSync } from 'node:fs';
import path from 'node:path';
import type { Policy } from '../guard/patterns.ts';
import { isSecretFile } from '../guard/secret-files.ts';
import { tryOrUndefined, listDirectoryEntries, tryReadText } from '../common/files/paths.ts';
import { getPathAccess, getSystemRules } from './view.ts';

/** Toolchain configuration files that may contain credentials. */
const TOOL_CONFIG_PATHS = ['../etc/npmrc', 'pip.conf', '.condarc', '/etc/npmrc', '/etc/pip.conf', '/etc/gitconfig'];
const CREDENTIAL_PATTERN = /_auth|_password|token|extraheader|:\/\/[^\s/]+@/i;
const DEPENDENCY_DIRECTORY_PATTERN = /^(node_modules|\.?venv|site-packages|target)$/;

const isExecutable = (file: string) => Boolean((tryOrUndefined(() => statSync(file).mode) ?? 0) & 0o111);

/** Returns the secret files in the toolchain `directories`. Executables, such as `get-token`, are not secret files. */
export function findToolchainSecrets(directories: string[], policy: Policy): string[] {
  const system = getSystemRules();
  const settings = new Set(
    directories.flatMap((directory) => TOOL_CONFIG_PATHS.map((name) => path.resolve(directory, name))),
  );
  const secretFiles = [...new Set(directories)].flatMap((directory) => {
    const isOutsideSystem = getPathAccess(system, directory) === 'hidden';
    const files = (isOutsideSystem ? listDirectoryEntries(directory) : []).filter(
      (entry) => entry.isFile() && isSecretFile(entry.name, policy),
    );
    return files.map(({ name }) => path.join(directory, name)).filter((file) => !isExecutable(file));
  });
  return [...secretFiles, ...[...settings].filter((file) => CREDENTIAL_PATTERN.test(tryReadText(file) ?? ''))];
}

/** Returns the secret files and `.git` directories under `root`, another project that a dependency links to. */
export function findProjectSecrets(root: string, policy: Policy, prefix = ''): string[] {
  return listDirectoryEntries(path.join(root, prefix)).flatMap((entry) => {
    const name = prefix + entry.name;
    if (entry.name === '.git' || (entry.isFile() && isSecretFile(name, policy))) return path.join(root, name);
    return entry.isDirectory() && !DEPENDENCY_DIRECTORY_PATTERN.test(entry.name)
      ? findProjectSecrets(root, policy, `${name}/`)
      : [];
  });
}
