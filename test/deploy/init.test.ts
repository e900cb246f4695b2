import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import yaml from 'yaml';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { runGit, createRepository } from '../support/repository.ts';

const COMMIT = '0123456789abcdef0123456789abcdef01234567';
const FROM = `https://git.example/tools/fixproof.git#${COMMIT}`;

const runInit = (cwd, ...args) => runFixproof(['init', '--output', 'json', ...args], { cwd });
const read = (root, file) => fs.readFileSync(path.join(root, file), 'utf8');

const DEFAULT_BRANCH_REF = '${{ github.event.repository.default_branch }}';

describe('fixproof init', () => {
  it('writes pinned GitHub workflows beside the user’s own', async () => {
    const root = createRepository({
      '.github/workflows/fixproof.yml': '# mine\n',
      '.github/workflows/build.yml': '\ufeffname: "C++: $& tests"\r\non: [push]\r\n',
      '.github/workflows/nameless.yaml': 'on:\n  pull_request:\n',
      '.github/workflows/nightly.yml': 'name: Nightly\non: workflow_dispatch\n',
      '.github/workflows/broken.yml': 'name: [\n',
    });
    runGit(root, 'remote', 'add', 'origin', 'git@github.com:acme/widgets.git');
    const { written, kept } = (await runInit(root, '--from', FROM)).json;
    assert.deepEqual([written.length, kept], [4, ['.github/workflows/fixproof.yml']]);
    assert.equal(read(root, kept[0]), '# mine\n');
    const heal = yaml.parse(read(root, '.github/workflows/fixproof-heal.yml'));
    assert.deepEqual(heal.on.workflow_run.workflows, ['C\\+\\+: $& tests', '.github/workflows/nameless.yaml']);
    assert.equal(heal.jobs.heal.steps.at(-1).uses, `tools/fixproof/deploy/action@${COMMIT}`);
  });

  it('writes GitHub workflows that persist no credentials, pin their actions and interpolate no event data', () => {
    const directory = path.resolve(import.meta.dirname, '../../deploy/templates/github');
    for (const file of fs.readdirSync(directory)) {
      const { on, permissions, jobs } = yaml.parse(read(directory, file));
      assert.deepEqual([permissions, on.pull_request_target], [{}, undefined]);
      for (const step of Object.values<any>(jobs).flatMap(({ steps }) => steps)) {
        assert.match(step.uses, /@([0-9a-f]{40}|__SOURCE_COMMIT__)$/);
        // Only an administrator can name the default branch.
        assert.doesNotMatch(JSON.stringify(step).replace(DEFAULT_BRANCH_REF, ''), /github\.(event|head_ref)|inputs\./);
        if (!step.uses.startsWith('actions/checkout')) continue;
        // By default, the events of a pull request and its reviews check out its code.
        const expectedRef = on.pull_request_review ? DEFAULT_BRANCH_REF : on.pull_request && '${{ github.base_ref }}';
        assert.deepEqual([step.with['persist-credentials'], step.with.ref], [false, expectedRef]);
      }
    }
  });

  it('passes GitLab’s pipeline inputs to the resolve job as unexpanded variables', () => {
    const text = read(path.resolve(import.meta.dirname, '../../deploy/templates/gitlab'), 'fixproof.yml');
    const [{ spec }, jobs] = yaml.parseAllDocuments(text).map((document) => document.toJS());
    const example = yaml.parseAllDocuments(text.match(/(?<=^# {3}).*\n/gm)!.join(''))[1].toJS();
    assert.deepEqual(Object.keys(example.include[0].inputs), Object.keys(spec.inputs));
    for (const name of Object.keys(spec.inputs)) {
      const variable = jobs['fixproof-resolve'].variables[`FIXPROOF_${name.toUpperCase()}`];
      assert.deepEqual([spec.inputs[name].default, variable], ['', { value: `$[[ inputs.${name} ]]`, expand: false }]);
    }
  });

  it('writes the files of the other systems', async () => {
    const root = createRepository({});
    for (const system of ['gitlab', 'azure', 'jenkins']) {
      const { written } = (await runInit(root, '--ci', system, '--from', FROM)).json;
      const text = written.map((file) => read(root, file)).join('');
      assert.ok(text.includes(`https://git.example/tools/fixproof.git ${COMMIT}`));
      assert.doesNotMatch(text, /__[A-Z]/);
    }
  });

  it('rejects a source that is not a commit id, and a symbolic link out of the repository', async () => {
    const [root, outside] = [createRepository({}), createTempDirectory('outside')];
    fs.symlinkSync(outside, path.join(root, '.github'));
    const moving = await runInit(root, '--ci', 'gitlab', '--from', 'https://git.example/tools/fixproof#main');
    const linked = await runInit(root, '--ci', 'github', '--from', FROM);
    assert.deepEqual([moving.code, linked.code, fs.readdirSync(outside)], [2, 2, []]);
    assert.match(moving.stderr, /full commit id/);
    assert.match(linked.stderr, /\.github is a file or a link/);
  });
});
