import assert from 'node:assert/strict';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { writeFiles } from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';

describe('fixproof CLI', () => {
  afterEach(closeScenarios);

  it('exits with 2 and only JSON on bad usage, tickets and configuration', async () => {
    const { cli, model } = await createScenario({ files: { '.fixproof/config.yaml': 'guard:\n  allow: [.env]\n' } });
    const cases = [
      [['resolve'], 'usage'],
      [['resolve', 'x y', '--autonomy', 'wild'], 'usage'],
      [['resolve', 'isue.md'], 'bad-ticket'],
      [['resolve', 'add is wrong'], 'bad-config'],
      [['resolve', 'add is wrong', '--repo-path', createTempDirectory()], 'no-repository'],
      [['resume', 'nope'], 'usage'],
    ];
    for (const [args, expected] of cases) {
      const { code, json } = await cli(args);
      assert.deepEqual([code, json.error.code], [2, expected], args.toString());
    }
    assert.equal(model.requests.length, 0);
  });

  it('reports why the state directory is unusable', async () => {
    const { root } = await createScenario();
    const env = { FIXPROOF_HOME: `${root}/README.md/state` };
    const { code, stderr } = await runFixproof(['exec', '--', 'true'], { cwd: root, env });
    assert.equal(code, 1);
    assert.match(stderr, /cannot use .*README\.md.state.*: a part of that path is a file/);
  });

  it('refuses a secret file as a ticket, inside or outside a repository', async () => {
    for (const cwd of [(await createScenario()).root, createTempDirectory()]) {
      writeFiles(cwd, { '.env': 'PASSWORD=hunter2\n' });
      const { code, stdout, stderr } = await runFixproof(['ticket', '.env'], { cwd });
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, /\.env is a secret file/);
    }
  });

  it('rejects a configuration file with a misspelled name', async () => {
    const { resolve, cli } = await createScenario({ files: { '.fixproof/config.yml': 'guard: {deny: [src]}' } });
    assert.match((await resolve()).json.error.message, /config\.yml\. Rename it to \.fixproof\/config\.yaml/);
    const XDG_CONFIG_HOME = createTempDirectory();
    writeFiles(XDG_CONFIG_HOME, { 'fixproof/config.yml': 'guard: {deny: [src]}' });
    assert.match((await cli(['guard'], { XDG_CONFIG_HOME })).json.error.message, /Rename it to .*config\.yaml/);
    assert.match((await cli(['guard'], { FIXPROOF_CONFIG: 'mine.yaml' })).json.error.message, /mine\.yaml.*not a file/);
  });

  it('rejects input that exceeds the size limits', async () => {
    const cwd = createTempDirectory();
    writeFiles(cwd, { 'large.yaml': '#'.repeat(2 ** 21) });
    for (const [how, limit] of [
      [{ input: 'x'.repeat(17 * 2 ** 20) }, /16 MB/],
      [{ env: { FIXPROOF_CONFIG: 'large.yaml' } }, /1 MB/],
    ] as const) {
      const { code, stderr } = await runFixproof(['guard'], { cwd, ...how });
      assert.equal(code, 2);
      assert.match(stderr, limit);
    }
  });

  it('reports the remedy for a missing key, missing git or an unusable run directory', async () => {
    const { cli, ticket } = await createScenario();
    const keyless = await cli(['resolve', ticket], { ANTHROPIC_API_KEY: '' });
    assert.deepEqual([keyless.code, keyless.json.error.code], [1, 'no-key']);
    assert.match(keyless.json.error.message, /ANTHROPIC_API_KEY/);
    const gitless = await cli(['resolve', ticket], { PATH: createTempDirectory() });
    assert.deepEqual([gitless.code, gitless.json.error.code], [1, 'no-git']);
    const homeless = await cli(['resolve', ticket], { FIXPROOF_HOME: 'README.md' });
    assert.match(homeless.json.error.message, /cannot be stored[^]*FIXPROOF_HOME/);
  });

  it('checks the setup without a model request', async () => {
    const { cli, model } = await createScenario({ github: true });
    const ready = await cli(['check']);
    assert.deepEqual([ready.code, ready.json.ok, model.requests.length], [0, true, 0]);
    assert.match(ready.json.checks.find(({ name }) => name === 'tests').detail, /test/);
    const keyless = await cli(['check'], { ANTHROPIC_API_KEY: '' });
    const failed = keyless.json.checks.filter(({ status }) => status === 'fail');
    assert.deepEqual([keyless.code, failed.map(({ name }) => name)], [1, ['models']]);
  });

  it('lists runs as JSON, and as CSV with formulas escaped', async () => {
    const { cli } = await createScenario();
    const home = { FIXPROOF_HOME: createTempDirectory() };
    await cli(['resolve', '=HYPERLINK("x"), add is wrong'], home);
    const [{ outcome, verdict, rounds, models }] = (await cli(['runs'], home)).json;
    assert.deepEqual([outcome, verdict, rounds, models.classify], ['delivered', 'proven', 1, 'claude-haiku-5-5']);
    const { stdout } = await runFixproof(['runs', '--csv'], { env: home });
    assert.match(stdout, /,"'=HYPERLINK\(""x""\), add is wrong",delivered,proven,/);
    assert.match(stdout, /,models\.inspect,/);
    const both = await cli(['runs', '--csv'], home);
    assert.deepEqual([both.code, both.json.error.code], [2, 'usage']);
  });
});
