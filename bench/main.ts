// Runs the benchmarks in turn, or those that are named. See docs/performance.md.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    corpus: { type: 'string' },
    clones: { type: 'string' },
    fixes: { type: 'string' },
    peer: { type: 'string' },
  },
});
const { corpus, clones, fixes, peer } = values;
const django = clones && path.join(clones, 'swe-bench/django__django');
const withCorpus = corpus && clones && [corpus, clones];
const withCheckouts = fixes && [fixes];

/** Each benchmark's arguments, or nothing if its data was not given. */
const BENCHMARKS = {
  prompt: [],
  startup: peer ? [peer] : [],
  activation: [],
  'locate-speed': withCorpus,
  'locate-accuracy': withCorpus,
  features: django && fs.existsSync(django) ? [django] : [],
  'editor-stress': [],
  proof: [],
  'proof-evidence': withCheckouts,
  'proof-regressions': withCheckouts,
  stage: [],
  sandbox: [],
};

const unknown = positionals.find((name) => !(name in BENCHMARKS));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);

for (const name of positionals.length ? positionals : Object.keys(BENCHMARKS)) {
  const args = BENCHMARKS[name];
  console.log(`\n== ${name}${args ? '' : ': left out, since it needs --corpus and --clones, or --fixes'}`);
  const script = path.join(import.meta.dirname, `${name}.ts`);
  if (args && spawnSync(process.execPath, [script, ...args], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
