import { execFileSync } from 'node:child_process';
import { runGit, createRepository } from '../test/support/repository.ts';
import { PROJECT } from '../test/support/models/scripts.ts';

/** The copies are there for their size: they bring no projects of their own to install and test. */
const MANIFEST_PATTERN =
  /(^|\/)(package\.json|pyproject\.toml|setup\.(py|cfg)|tox\.ini|Makefile|requirements.*\.txt|\.git\w+)$/;
const CONFIGURED_PROJECT = {
  ...PROJECT,
  '.fixproof/config.yaml': 'projects:\n  - test: node --test test/math.test.js\n',
};

function readFiles(clone) {
  const listing = execFileSync('git', ['ls-tree', '-r', '-z', 'HEAD'], { cwd: clone, maxBuffer: 2 ** 30 }).toString();
  const entries = [...listing.matchAll(/100\d{3} blob (\w+)\t([^\0]+)\0/g)].filter(
    ([, , file]) => !MANIFEST_PATTERN.test(file),
  );
  const input = entries.map(([, id]) => `${id}\n`).join('');
  const blobs = execFileSync('git', ['cat-file', '--batch'], { cwd: clone, input, maxBuffer: 2 ** 31 - 1 });
  let offset = 0;
  return entries.map(([, , file]) => {
    const start = blobs.indexOf('\n', offset) + 1;
    const size = Number(blobs.toString('latin1', offset, start).split(' ')[2]);
    offset = start + size + 1;
    return { file, content: blobs.subarray(start, start + size) };
  });
}

/** The tests' small project, with some copies of another repository's files beside it. No two copies share content. */
export function createLargeRepository(clone, copies) {
  const root = createRepository(CONFIGURED_PROJECT);
  const files = copies ? readFiles(clone) : [];
  for (let copy = 0; copy < copies; copy++) {
    const mark = Buffer.from(`\n# copy ${copy}\n`);
    const head = 'commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n';
    const entries = files.flatMap(({ file, content }) => [
      Buffer.from(`M 644 inline copy${copy}/${file}\ndata ${content.length + mark.length}\n`),
      content,
      mark,
    ]);
    execFileSync('git', ['fast-import', '--quiet'], {
      cwd: root,
      input: Buffer.concat([Buffer.from(head), ...entries]),
    });
  }
  runGit(root, 'reset', '--hard');
  return { root, files: Object.keys(CONFIGURED_PROJECT).length + copies * files.length };
}
