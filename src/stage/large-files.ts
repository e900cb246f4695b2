import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { type TreeEntry, readBlobs } from '../git/objects.ts';
import { isSymlinkFreePath } from '../common/files/paths.ts';
import type { Trees } from '../git/trees.ts';
import { platform } from '../common/platform.ts';

/** Every restore copies the LFS files again. They are selected smallest first, because test fixtures are small. */
const MAX_BYTES = 256 * 2 ** 20;

const POINTER_PATTERN = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([\da-f]{64})\nsize (\d+)\n$/;
/** Matches a record of `ls-tree -l` whose size (120 to 139 bytes) fits an LFS pointer. */
const CANDIDATE_PATTERN = /(?<=^|\0)(100\d+) blob (\w+) +1[23]\d\t([^\0]+)/g;

interface LargeFile extends TreeEntry {
  file: string;
  oid: string;
  size: number;
  stored: string;
}

async function findLargeFiles(trees: Trees): Promise<LargeFile[]> {
  const store = path.join(trees.commonDir, 'lfs', 'objects');
  if (!fs.existsSync(store)) return [];
  const listing = await trees.runGit(['ls-tree', '-r', '-l', '-z', '--full-tree', trees.baseTree]);
  const candidates = [...listing.toString().matchAll(CANDIDATE_PATTERN)];
  const blobs = await readBlobs(
    trees.runGit,
    candidates.map(([, , id = '']) => [id, id]),
  );
  const found = candidates.flatMap(([, mode = '', id = '', file = '']) => {
    const [, oid, size] = POINTER_PATTERN.exec(blobs.get(id)?.toString() ?? '') ?? [];
    if (!oid) return [];
    const stored = path.join(store, oid.slice(0, 2), oid.slice(2, 4), oid);
    const isStored = fs.statSync(stored, { throwIfNoEntry: false })?.size === Number(size);
    return isStored ? { file, mode, id, oid, size: Number(size), stored } : [];
  });
  let remainingBytes = MAX_BYTES;
  return found.sort((a, b) => a.size - b.size).filter(({ size }) => (remainingBytes -= size) >= 0);
}

/**
 * The base commit's Git LFS files whose objects are in the user's LFS store. The stage has their content, and trees
 * keep the pointers. Only pointers in the base are resolved: one written by a command could refer to a secret file's
 * object.
 */
export class LargeFiles {
  private readonly trees: Trees;
  private readonly root: string;

  private found?: Promise<LargeFile[]>;
  /** The `ctimeMs` of each file when its content last matched its pointer. */
  private readonly verified = new Map<string, number>();

  constructor(trees: Trees, root: string) {
    this.trees = trees;
    this.root = root;
  }

  list(): Promise<LargeFile[]> {
    return (this.found ??= findLargeFiles(this.trees));
  }

  /** Replaces the pointer files with their content. Call it after resetting the directory to `tree`. */
  async replacePointers(tree: string, withheld: string[]): Promise<void> {
    for (const { file, id, mode, stored } of await this.list()) {
      const entry = (await this.trees.readEntries(tree)).get(file);
      if (entry?.id !== id || entry.mode !== mode || withheld.includes(file)) continue;
      if (!isSymlinkFreePath(this.root, file)) continue;
      const target = path.join(this.root, file);
      fs.rmSync(target);
      await fs.promises.copyFile(stored, target, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(target, mode === '100755' ? 0o755 : 0o644);
    }
  }

  /** Returns the pointer entries of the files whose content is unmodified. */
  async findUnchanged(): Promise<Map<string, TreeEntry>> {
    const pointers = new Map<string, TreeEntry>();
    for (const largeFile of await this.list())
      if (await this.hasOriginalContent(largeFile)) pointers.set(largeFile.file, largeFile);
    return pointers;
  }

  private async hasOriginalContent({ file, mode, oid, size }: LargeFile): Promise<boolean> {
    if (!isSymlinkFreePath(this.root, file)) return false;
    const target = path.join(this.root, file);
    const stats = fs.lstatSync(target);
    if (!stats.isFile() || stats.size !== size || !(stats.mode & 0o400)) return false;
    if (!platform.isWindows && (mode === '100755') !== Boolean(stats.mode & 0o100)) return false;
    if (this.verified.get(file) === stats.ctimeMs) return true;
    const hash = createHash('sha256');
    for await (const chunk of fs.createReadStream(target)) hash.update(chunk);
    if (hash.digest('hex') !== oid) return false;
    // Do not cache a recent ctime: a second write within the timestamp resolution would not change it.
    if (Date.now() - stats.ctimeMs > 2000) this.verified.set(file, stats.ctimeMs);
    return true;
  }
}
