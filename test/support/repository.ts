import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { createTempDirectory } from './environment.ts';

export const runGit = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trimEnd();

/** Writes `{path: content}`; a null content deletes the file. */
export function writeFiles(root, files) {
  for (const [name, content] of Object.entries<any>(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content === null) fs.rmSync(file);
    else fs.writeFileSync(file, content);
  }
}

export function commitFiles(root, files, message = 'Change files') {
  writeFiles(root, files);
  runGit(root, 'add', '-A');
  runGit(root, 'commit', '--quiet', '--allow-empty', '-m', message);
  return runGit(root, 'rev-parse', 'HEAD');
}

/** Creates a git repository with one commit on main. */
export function createRepository(files, root = createTempDirectory('repo')) {
  fs.mkdirSync(root, { recursive: true });
  runGit(root, 'init');
  commitFiles(root, files, 'Start');
  return root;
}

/** Adds a bare `origin` remote, and pushes main to it. */
export function addRemote(root) {
  const remote = createTempDirectory('remote');
  runGit(remote, 'init', '--bare');
  runGit(root, 'remote', 'add', 'origin', remote);
  runGit(root, 'push', '-u', 'origin', 'main');
  return remote;
}

/** Captures everything that a run must not modify: the files, the index, HEAD and the stash. */
export function getCheckoutFingerprint(root) {
  const hashFile = (file) => createHash('sha1').update(fs.readFileSync(file)).digest('hex');
  const files = {};
  const walkDirectory = (directory) => {
    for (const entry of fs.readdirSync(path.join(root, directory), { withFileTypes: true })) {
      const name = path.join(directory, entry.name);
      const file = path.join(root, name);
      if (name === '.git') continue;
      if (entry.isDirectory()) walkDirectory(name);
      else files[name] = entry.isSymbolicLink() ? fs.readlinkSync(file) : `${fs.statSync(file).mode} ${hashFile(file)}`;
    }
  };
  walkDirectory('');
  return {
    files,
    index: hashFile(path.resolve(root, runGit(root, 'rev-parse', '--git-path', 'index'))),
    head: runGit(root, 'rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'),
    stash: runGit(root, 'stash', 'list'),
  };
}
