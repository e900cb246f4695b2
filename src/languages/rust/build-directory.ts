import fs from 'node:fs';
import { cp } from 'node:fs/promises';
import path from 'node:path';
import { listDirectoryEntries, tryReadText } from '../../common/files/paths.ts';
import { parseToml } from '../project.ts';
import { type BuildDirectoryRules, listManifestSiblings } from '../shared/dependencies.ts';

/** Above this size, copying may take longer than compiling. */
const MAX_COPIED_BYTES = 2 ** 31;
const HASH_SUFFIX_PATTERN = /-([\da-f]{16})(\..*)?$/;

/** Returns the names of the packages that come from a registry, and are therefore the same in every tree. */
function listRegistryPackages(lockfile: string): Set<string> {
  const { package: packages = [] } = parseToml(lockfile) as { package?: { name: string; source?: string }[] };
  const isRegistryPackage = ({ source }: { source?: string }) => /^(registry|sparse)\+/.test(source ?? '');
  const otherNames = packages.filter((entry) => !isRegistryPackage(entry)).map(({ name }) => name);
  return new Set(packages.map(({ name }) => name).filter((name) => !otherNames.includes(name)));
}

/** Returns the entries of `profileDirectory` that hold the output of `packageNames`, relative to it. */
function listPackageOutput(profileDirectory: string, packageNames: Set<string>): string[] {
  const listEntries = (directory: string) =>
    listDirectoryEntries(path.join(profileDirectory, directory)).map(({ name }) => `${directory}/${name}`);
  const isPackageEntry = (entry: string) => packageNames.has(path.basename(entry).replace(HASH_SUFFIX_PATTERN, ''));
  // Cargo 1.100 keeps everything in `build`. Older versions also use these, and name files after crates, not packages.
  const fingerprints = listEntries('.fingerprint').filter(isPackageEntry);
  const getHash = (entry: string) => HASH_SUFFIX_PATTERN.exec(entry)?.[1];
  const hashes = new Set(fingerprints.map(getHash));
  const artifacts = listEntries('deps').filter((entry) => hashes.has(getHash(entry)));
  return [...listEntries('build').filter(isPackageEntry), ...artifacts, ...fingerprints];
}

function measureBytes(file: string): number {
  const stats = fs.lstatSync(file);
  if (!stats.isDirectory()) return stats.size;
  return fs.readdirSync(file).reduce((sum, name) => sum + measureBytes(path.join(file, name)), 0);
}

export const cargoBuildDirectories: BuildDirectoryRules = {
  isCached: true,
  /** Returns the `target` directory of each outermost crate. */
  findDirectories(files) {
    const prefixes = listManifestSiblings(files, 'Cargo.toml', '');
    return prefixes
      .filter((prefix) => !prefixes.some((other) => other !== prefix && prefix.startsWith(other)))
      .map((prefix) => `${prefix}target`);
  },
  /** Copies only the compiled dependencies, so no output of the repository's own crates can stand for a change. */
  async initialize({ directory, stageRoot, checkoutRoot }) {
    const [source, target] = [path.join(checkoutRoot, directory, 'debug'), path.join(stageRoot, directory, 'debug')];
    const lockfile = tryReadText(path.join(checkoutRoot, directory, '../Cargo.lock')) ?? '';
    const options = {
      recursive: true,
      preserveTimestamps: true,
      mode: fs.constants.COPYFILE_FICLONE,
      filter: (file: string) => !fs.lstatSync(file).isSymbolicLink(),
    };
    try {
      const entries = listPackageOutput(source, listRegistryPackages(lockfile));
      if (entries.reduce((sum, entry) => sum + measureBytes(path.join(source, entry)), 0) > MAX_COPIED_BYTES) return;
      for (const entry of entries) await cp(path.join(source, entry), path.join(target, entry), options);
    } catch {
      // The user's own build changed the directory meanwhile, so the copy may be inconsistent.
      fs.rmSync(target, { recursive: true, force: true });
    }
  },
};
