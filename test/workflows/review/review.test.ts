import assert from 'node:assert/strict';
import { listFindings } from '../../../src/journal/selectors/findings.ts';
import { Journal } from '../../../src/journal/journal.ts';
import { Proposal } from '../../../src/workflows/change/proposal.ts';
import { startAzure } from '../../support/fakes/azure.ts';
import { startGitLab } from '../../support/fakes/gitlab.ts';
import {
  BUG_FINDING,
  FEATURE_FILES,
  FIX_BUG,
  FIX_COMMENT,
  COMMENT_FINDING,
  createPullRequestScenario,
  reportFindings,
  getFindingStatuses,
} from '../../support/pull-requests.ts';
import { getCheckoutFingerprint, commitFiles, runGit, writeFiles } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';
import { callDescribe, callTool, callDone, callEdit, getLastMessageText } from '../../support/models/scripts.ts';

describe('review', () => {
  afterEach(closeScenarios);

  it('pushes one proven commit for each finding, then reviews only what is new', async () => {
    const invented = { ...BUG_FINDING, title: 'Invented', quote: 'return eval(a);' };
    const minor = { ...COMMENT_FINDING, title: 'Petty', severity: 'nitpick' };
    const { root, gh, pull, review, getModelRequests, model, log, push } = await createPullRequestScenario({
      replies: {
        inspect: [
          [reportFindings(COMMENT_FINDING, invented, minor, { ...BUG_FINDING, line: 9 })],
          [reportFindings(BUG_FINDING)],
        ],
        engineer: [FIX_BUG, FIX_COMMENT],
      },
    });
    runGit(root, 'switch', 'feature');
    writeFiles(root, { 'src/half.js': 'unsaved work\n' });
    const before = getCheckoutFingerprint(root);

    const first = await review();

    assert.equal(first.code, 0, first.stdout + first.stderr);
    assert.deepEqual(getFindingStatuses(first), [
      [BUG_FINDING.title, 'fixed'],
      [COMMENT_FINDING.title, 'fixed'],
    ]);
    assert.deepEqual(
      [first.json.outcome, first.json.branch, first.json.proof.verdict],
      ['delivered', 'feature', 'proven'],
    );
    assert.equal(first.json.findings[0].line, 3);
    assert.deepEqual(log(), ['fix: correct the note', 'fix: divide by two', 'Add half']);
    assert.equal(
      runGit(gh.bare, 'show', '--format=', '--name-only', first.json.findings[0].commit),
      'src/half.js\ntest/half.test.js',
    );
    assert.deepEqual(getCheckoutFingerprint(root), before);
    assert.deepEqual(pull.labels, ['fixproof: reviewed']);
    assert.notEqual(getModelRequests('inspect')[0].model, getModelRequests('engineer')[0].model);

    const requests = model.requests.length;
    const second = await review();
    assert.deepEqual([second.code, second.json.outcome, model.requests.length], [0, 'nothing-to-do', requests]);

    push({
      'src/third.js': 'export const third = (a) => a / 3;\n',
      'src/half.js': FEATURE_FILES['src/half.js'].replace('// Doubles', '// Halves'),
    });
    const third = await review();
    assert.deepEqual([third.json.outcome, third.json.findings], ['nothing-to-do', []]);
    const prompt = getLastMessageText(getModelRequests('inspect')[1]);
    assert.match(prompt, /<earlier>\nfixed: src\/half.js:3[^]*\+export const third/);
    assert.doesNotMatch(prompt, /half\.test\.js/);
    assert.equal(pull.comments.length, 1);
    assert.equal(pull.comments[0].body.match(/ UTC, /g).length, 2);
  });

  it('reviews the whole branch after a force push, and ignores state comments by other users', async () => {
    const { pull, review, getModelRequests, push, gh } = await createPullRequestScenario();
    await review();
    const [ours] = pull.comments;
    pull.comments.splice(0, 1, { ...ours, id: 1, author: 'mallory' });
    await review();
    assert.equal(getModelRequests('inspect').length, 2);

    push({ 'src/other.js': '\n' }, { amend: true });
    gh.setChecks(runGit(gh.bare, 'rev-parse', 'feature'), [{ name: 'test', state: 'green' }]);
    const result = await review();
    assert.match(getLastMessageText(getModelRequests('inspect')[2]), /\+export function half/);
    assert.deepEqual([result.json.ci, pull.labels, pull.state], ['green', ['fixproof: done'], 'open']);

    const merged = await review('--auto-merge');
    assert.deepEqual([merged.json.merged, merged.json.usage.requests, pull.state], [true, 0, 'merged']);
  });

  it('keeps a new finding whose title is not in Latin script', async () => {
    const note = { ...COMMENT_FINDING, title: '注释有误' };
    const again = { ...note, quote: '// Halves a number.' };
    const fresh = [
      { ...BUG_FINDING, severity: 'critical', title: '除数错误' },
      { ...again, title: '缺少说明' },
      { ...note, quote: '// Triples it.' },
    ];
    const { review, push } = await createPullRequestScenario({
      replies: { inspect: [[reportFindings(note)], [reportFindings(again, ...fresh)]], engineer: [FIX_COMMENT] },
    });
    await review();
    push({ 'src/half.js': `${FEATURE_FILES['src/half.js'].replace('Doubles', 'Halves')}// Triples it.\n` });
    const { json } = await review('--dry-run');
    assert.deepEqual(
      json.findings.map(({ title, quote }) => [title, quote]),
      fresh.map(({ title, quote }) => [title, quote]),
    );
  });

  for (const [what, change, why] of [
    ['got another base', { base: 'release' }, /base branch has changed/],
    ['became a draft', { draft: true }, /a draft/],
    ['got an excluding label', { labels: ['hold'] }, /excluded/],
  ] as const) {
    it(`does not merge a pull request that ${what} during the review`, async () => {
      const { review, gh, pull } = await createPullRequestScenario({
        replies: { inspect: [() => (Object.assign(pull, structuredClone(change)), [reportFindings()])] },
        settings: { review: { ciMinutes: 0, excludeLabels: ['hold'] } },
      });
      gh.setChecks(runGit(gh.bare, 'rev-parse', 'feature'), [{ name: 'test', state: 'green' }]);
      assert.match((await review('--auto-merge')).json.reason, why);
      assert.equal(pull.state, 'open');
    });
  }

  it('does not merge until a check that failed on an earlier commit has passed', async () => {
    const { review, push, gh, pull } = await createPullRequestScenario({ settings: { review: { ciMinutes: 0 } } });
    const [lint, test] = ['lint', 'test'].map((name) => ({ name, state: 'green' }));
    gh.setChecks(runGit(gh.bare, 'rev-parse', 'feature'), [lint, { ...test, state: 'red' }]);
    const head = push({ 'NOTES.md': 'More\n' });
    gh.setChecks(head, [lint]);
    assert.match((await review('--auto-merge')).json.reason, /test” has not run on this commit/);
    assert.equal(pull.state, 'open');
    gh.setChecks(head, [lint, test]);
    assert.equal((await review('--auto-merge')).json.merged, true);
  });

  it('does not merge its own commit until every check of the commit before has passed on it', async () => {
    const { review, gh, pull } = await createPullRequestScenario({
      replies: { inspect: [[reportFindings(COMMENT_FINDING)]], engineer: [FIX_COMMENT] },
      settings: { review: { ciMinutes: 0 } },
    });
    const setChecks = (...jobs) => gh.setChecks(runGit(gh.bare, 'rev-parse', 'feature'), jobs);
    const [licence, test] = [
      { name: 'licence', state: 'green', isExternal: true },
      { name: 'test', state: 'green' },
    ];
    setChecks(licence, test);
    await review();
    setChecks(licence);
    await review('--auto-merge');
    assert.equal(pull.state, 'open');
    setChecks(licence, test);
    assert.equal((await review('--auto-merge')).json.merged, true);
  });

  it('keeps a finding open when only the fix of another has changed its line', async () => {
    const wording = { ...COMMENT_FINDING, line: 3, quote: BUG_FINDING.quote, title: 'The sum is unexplained' };
    const { review, gh, pull, push } = await createPullRequestScenario({
      replies: {
        inspect: [[reportFindings(BUG_FINDING, wording)], [reportFindings()]],
        engineer: [
          [callTool('stop', { why: 'needs-human', reason: 'Unsure.' })],
          [callEdit('src/half.js', 'a / 3', '(a / 3)'), callDone()],
        ],
      },
    });
    const reviewGreen = () =>
      gh.setChecks(runGit(gh.bare, 'rev-parse', 'feature'), [{ name: 'test', state: 'green' }]) &&
      review('--auto-merge');
    await review();
    assert.deepEqual([(await reviewGreen()).code, pull.state], [4, 'open']);
    push({ 'src/half.js': FEATURE_FILES['src/half.js'].replace('3', '2') });
    assert.equal((await reviewGreen()).json.merged, true);
  });

  it('reverts a fix that fails the proof, pushes the others and does not merge', async () => {
    const breaking = (n) => [
      callTool('write', { path: 'src/math.js', content: `export const add = 0, double = () => ${n};\n` }),
      callDone(),
    ];
    const { review, log, pull, gh } = await createPullRequestScenario({
      replies: {
        inspect: [[reportFindings(BUG_FINDING, COMMENT_FINDING)]],
        engineer: [breaking(1), breaking(2), breaking(3), FIX_COMMENT],
      },
    });
    const result = await review('--auto-merge');
    assert.deepEqual(getFindingStatuses(result), [
      [BUG_FINDING.title, 'unfixed'],
      [COMMENT_FINDING.title, 'fixed'],
    ]);
    assert.deepEqual([result.json.files, log()], [['src/half.js'], ['fix: correct the note', 'Add half']]);
    assert.match(pull.comments[0].body, /Not fixed[^]*The proof verdict is "failing" after 3 attempts/);

    gh.setChecks(runGit(gh.bare, 'rev-parse', 'feature'), [{ name: 'test', state: 'green' }]);
    const again = await review('--auto-merge');
    assert.deepEqual(
      [again.code, again.json.usage.requests, pull.state, pull.labels],
      [4, 0, 'open', ['fixproof: needs-person']],
    );
  });

  it('leaves one finding unfixed when the model refuses it, and fixes the others', async () => {
    const { review, log, gh } = await createPullRequestScenario({
      replies: {
        inspect: [[reportFindings(BUG_FINDING, COMMENT_FINDING)]],
        engineer: [[callEdit('src/half.js', 'a / 3', 'a / 4')], { blocks: [], stop: 'refusal' }, FIX_COMMENT],
      },
    });
    const result = await review();
    assert.deepEqual(getFindingStatuses(result), [
      [BUG_FINDING.title, 'unfixed'],
      [COMMENT_FINDING.title, 'fixed'],
    ]);
    assert.match(result.json.findings[0].note, /declined/);
    assert.deepEqual([result.json.outcome, log()], ['delivered', ['fix: correct the note', 'Add half']]);
    assert.match(runGit(gh.bare, 'show', 'feature:src/half.js'), /a \/ 3/);
  });

  it('posts its findings when an unattended run pauses', async () => {
    const { review, pull, log } = await createPullRequestScenario({
      replies: {
        inspect: [[reportFindings(COMMENT_FINDING)]],
        engineer: [[callTool('write', { path: 'src/login.js', content: 'export {};\n' }), callDone()]],
      },
    });
    assert.equal((await review()).code, 3);
    assert.match(pull.comments[0].body, /paused for user input[^]*The comment is wrong/);
    assert.deepEqual([pull.labels, log()], [['fixproof: needs-person'], ['Add half']]);
  });

  for (const [name, github] of Object.entries({ GitLab: startGitLab, 'Azure DevOps': startAzure })) {
    it(`fixes, remembers and merges on ${name}`, async () => {
      const { review, gh, pull, log } = await createPullRequestScenario({
        github,
        replies: { inspect: [[reportFindings(COMMENT_FINDING)]], engineer: [FIX_COMMENT] },
      });
      const first = await review();
      assert.deepEqual([first.code, log()], [0, ['fix: correct the note', 'Add half']], first.stdout);
      gh.setChecks(runGit(gh.bare, 'rev-parse', 'feature'), [{ name: 'test', state: 'green' }], 'feature');
      const second = await review('--auto-merge');
      assert.deepEqual(
        [second.json.usage.requests, pull.state, pull.labels],
        [0, 'merged', ['fixproof: merged']],
        second.stdout,
      );
    });
  }

  it('reviews a local branch onto a new one, and omits dismissed findings and rejected fixes', async () => {
    const third = { ...COMMENT_FINDING, title: 'The readme is bare', path: 'README.md', quote: '# Widgets' };
    const { root, startAttendedRun, cli } = await createScenario({
      replies: {
        inspect: [[reportFindings({ ...COMMENT_FINDING, severity: 'critical' }, BUG_FINDING, third)]],
        engineer: [FIX_COMMENT, FIX_BUG],
        describe: [[callDescribe({ title: 'divide by two' })]],
      },
    });
    runGit(root, 'switch', '-c', 'feature');
    const head = commitFiles(root, FEATURE_FILES, 'Add half');
    const run = await startAttendedRun({ workflow: 'review', ticket: '' });
    assert.equal((await run.waitForGate()).step, 'inspect');
    assert.equal(run.journal.state.ticket.body, 'Add half');
    run.observedJournal.record({ remarkChoices: { 3: 'dismiss' } });
    await run.decideGate({ choice: 'approve', continueToDiff: true });
    await run.waitUntil(({ gate }) => gate?.step === 'approve');
    const proposal = await Proposal.open(Journal.open(run.journal.id), run.frontend.settings);
    await proposal.rejectHunks([(await proposal.listFiles())[0].hunks[0].id]);
    await run.waitUntil(
      ({ gate, proof, change, editedByPerson: editedByUser }) => editedByUser && gate && proof.tree === change.tree,
    );
    await run.decideGate();

    const { branch, ending } = await run.finished;
    assert.deepEqual([ending?.outcome, branch], ['delivered', 'fixproof/review-feature']);
    assert.equal(runGit(root, 'log', '--format=%s', `feature..${branch}`), 'fix: divide by two');
    assert.match(runGit(root, 'show', `${branch}:src/half.js`), /Doubles[^]*a \/ 2/);
    assert.deepEqual(
      listFindings(run.journal.state).map(({ status }) => status),
      ['dismissed', 'fixed', 'dismissed'],
    );
    assert.equal(runGit(root, 'rev-parse', 'HEAD'), head);
    assert.equal((await cli(['review'])).json.usage.requests, 0);
  });
});
