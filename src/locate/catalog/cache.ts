import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import manifest from '../../../package.json' with { type: 'json' };
import { FixproofError } from '../../common/errors.ts';
import { tryGit } from '../../git/command.ts';
import { getHomePath } from '../../common/files/home.ts';
import { hashContent } from '../../common/text/format.ts';
import type { Catalog } from './catalog.ts';
import { OFFLINE_GIT_ENVIRONMENT, type ObjectSource } from './git-objects.ts';
import { renamePath } from '../../common/files/rename.ts';

/** Increment on any change to `Catalog`, including its property names, which are serialized. */
const CACHE_FORMAT = 6;
const MAX_ENTRIES_PER_REPOSITORY = 4;
const MAX_CACHE_BYTES = 512 * 1024 * 1024;
const CHECKSUM_BYTES = 4;

const getCachePath = (name = ''): string => getHomePath('cache', 'locate', name);

/** Returns the entries, most recently used first. Another process may delete any of them concurrently. */
function listEntries(): { name: string; size: number }[] {
  const isDirectory = fs.existsSync(getCachePath()) && fs.statSync(getCachePath()).isDirectory();
  return (isDirectory ? fs.readdirSync(getCachePath()) : [])
    .flatMap((name) => {
      const stats = fs.statSync(getCachePath(name), { throwIfNoEntry: false });
      return stats ? [{ name, size: stats.size, used: stats.mtimeMs }] : [];
    })
    .sort((a, b) => b.used - a.used);
}

function loadCatalog(name: string): Catalog | undefined {
  try {
    const bytes = fs.readFileSync(getCachePath(name));
    const content = bytes.subarray(0, -CHECKSUM_BYTES);
    if (crc32(content) !== bytes.readUInt32LE(content.length)) return undefined;
    fs.utimes(getCachePath(name), new Date(), new Date(), () => {});
    return deserialize(content) as Catalog;
  } catch {
    // The entry is missing or corrupt, so the caller rebuilds it.
    return undefined;
  }
}

/** Evicts the least recently used entries, including temporary files of killed processes. Always keeps the newest. */
function evictEntries(repository: string): void {
  let bytes = 0;
  let repositoryEntryCount = 0;
  listEntries().forEach(({ name, size }, age) => {
    const isSurplus = name.startsWith(repository) && ++repositoryEntryCount > MAX_ENTRIES_PER_REPOSITORY;
    if (isSurplus || (age > 0 && bytes + size > MAX_CACHE_BYTES)) fs.rmSync(getCachePath(name), { force: true });
    else bytes += size;
  });
}

function saveCatalog(name: string, repository: string, catalog: Catalog): void {
  const content = serialize(catalog);
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(content));
  const temporaryPath = getCachePath(`${name}.${randomUUID()}`);
  try {
    fs.mkdirSync(getCachePath(), { recursive: true, mode: 0o700 });
    fs.writeFileSync(temporaryPath, content);
    fs.appendFileSync(temporaryPath, checksum);
    renamePath(temporaryPath, getCachePath(name));
    evictEntries(repository);
  } catch {
    // Ignore a full or read-only disk: the next call rebuilds the catalog.
    fs.rm(temporaryPath, () => {});
  }
}

/** Loads the catalog of `revision` from the cache, or builds it incrementally from the repository's latest entry. */
export async function openCatalog(source: ObjectSource, revision: string): Promise<Catalog> {
  const args = ['rev-parse', '--git-common-dir', '--verify', '-q', `${revision}^{commit}`];
  const { stdout } = await tryGit(source.root, args, { signal: source.signal, env: OFFLINE_GIT_ENVIRONMENT });
  const [gitDirectory = '', commit] = stdout.toString().split(/\r?\n/);
  if (!commit)
    throw new FixproofError(
      'no-repository',
      `${source.root} has no commit at revision ${revision}. Create a commit first.`,
    );
  const repository = hashContent([manifest.version, CACHE_FORMAT, path.resolve(source.root, gitDirectory)]);
  // Deepening a shallow clone gives the same commit more history.
  const shallow = path.resolve(source.root, gitDirectory, 'shallow');
  const name = `${repository}-${hashContent([commit, fs.existsSync(shallow) && fs.readFileSync(shallow, 'utf8')])}`;
  const cached = loadCatalog(name);
  if (cached && !cached.blobs.includes('')) return cached;

  const latest = listEntries().find((entry) => entry.name.startsWith(repository));
  const { buildCatalog } = await import('./catalog.ts');
  const catalog = await buildCatalog(source, commit, cached ?? (latest && loadCatalog(latest.name)));
  saveCatalog(name, repository, catalog);
  return catalog;
}
