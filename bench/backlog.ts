// Two hundred tickets in one process, against the fake servers. Usage: node bench/backlog.ts (after a build; on Linux)
import '../test/support/environment.ts';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { runGit } from '../test/support/repository.ts';
import { closeScenarios, createScenario } from '../test/support/scenario.ts';
import { callClassify, TICKET } from '../test/support/models/scripts.ts';

const [TICKETS, FIXABLE_EVERY, LONG_EVERY] = [200, 5, 99];

const unclear = callClassify({ fixability: 'needs-clarification', questions: ['Which sum?'] });
const { cli, gh, listBranches } = await createScenario({
  github: true,
  issue: { number: 1000 },
  replies: {
    classify: [(request) => [JSON.stringify(request.messages).includes('Unclear') ? unclear : callClassify()]],
  },
});
for (let number = 1; number <= TICKETS; number++) {
  const comments = Array.from({ length: number % LONG_EVERY ? 0 : 1000 }, (_, at) => ({ body: `Same here, ${at}` }));
  const title = `${number % FIXABLE_EVERY ? 'Unclear' : TICKET.title} ${number}`;
  gh.addIssue({ ...TICKET, number, title, comments, labels: ['backlog'] });
}
gh.limitNext(/POST .*pulls$/);
gh.failNext(/POST .*comments$/, { afterActing: true, hangUp: true, times: 2 });
gh.failNext(/GET .*issues\/7$/, { status: 404 });

const started = Date.now();
const running = cli(['resolve', '--label', 'backlog']);
const samples: { megabytes: number; files: number }[] = [];
const sampler = setInterval(() => {
  const directory = `/proc/${running.child.pid}`;
  const kilobytes = /VmRSS:\s*(\d+)/.exec(fs.readFileSync(`${directory}/status`, 'utf8'))?.[1] ?? 0;
  samples.push({ megabytes: Math.round(Number(kilobytes) / 1024), files: fs.readdirSync(`${directory}/fd`).length });
}, 1000);
running.child.on('exit', () => clearInterval(sampler));
const { stdout, stderr } = await running;

const lines = stderr.trim().split('\n');
console.log(lines.filter((line) => /Warning/.test(line)).join('\n') + lines.at(-1));
console.log(`${Math.round((Date.now() - started) / 1000)} s, ${gh.requests.length} requests to the host`);
console.table([0.1, 0.3, 0.5, 0.7, 0.9].map((part) => ({ part, ...samples[Math.floor(part * samples.length)] })));

const results = stdout
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const fixable = TICKETS / FIXABLE_EVERY;
const failed = results.filter(({ outcome }) => outcome === 'failed').map(({ input, reason }) => `${input}: ${reason}`);
assert.equal(failed.length, 1, failed.join('\n'));
assert.deepEqual(
  [
    results.length,
    gh.pulls.length,
    gh.comments.length,
    listBranches().length,
    runGit(gh.bare, 'branch').split('\n').length,
  ],
  [TICKETS, fixable, TICKETS - 1, fixable + 1, fixable + 1],
);
await closeScenarios();
