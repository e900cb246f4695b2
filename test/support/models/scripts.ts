// A small project with one bug, and the replies of a model that fixes it.
export const PROJECT = {
  'package.json': JSON.stringify({ name: 'widgets', type: 'module', scripts: { test: 'node --test' } }),
  '.gitignore': 'node_modules/\n.env*.local\n',
  'README.md': '# Widgets\n',
  'src/math.js': 'export function add(a, b) {\n  return a - b;\n}\n\nexport function double(a) {\n  return a * 2;\n}\n',
  'test/math.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { add, double } from '../src/math.js';

test('doubles', () => {
  assert.equal(double(2), 4);
});
`,
};

export const TICKET = { title: 'add subtracts its arguments', body: '`add(2, 3)` returns -1. It should return 5.' };
export const TICKET_TEXT = `${TICKET.title}\n${TICKET.body}`;

/** An image of one pixel. */
export const PNG_BASE64 =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** Writes a screenshot where Playwright does, and a link to it, which must not be collected. */
export const SCREENSHOT_TEST = `import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { add } from '../src/math.js';

test('shows the sum', () => {
  fs.rmSync('test-results', { recursive: true, force: true });
  fs.mkdirSync('test-results/page', { recursive: true });
  fs.writeFileSync('test-results/page/sum' + add(2, 3) + '.png', '${PNG_BASE64}', 'base64');
  fs.symlinkSync('sum' + add(2, 3) + '.png', 'test-results/page/link.png');
  assert.equal(add(2, 3), 5);
});
`;

export const callTool = (name, input) => ({ name, input });
export const callEdit = (path, old, replacement) => callTool('edit', { path, old, new: replacement });

export const callClassify = (overrides = {}) =>
  callTool('classify', {
    type: 'bug',
    fixability: 'fixable-code',
    complexity: 'trivial',
    sensitive: false,
    confidence: 0.9,
    reason: 'A wrong result from one function.',
    ...overrides,
  });

export const callFindings = (overrides = {}) =>
  callTool('findings', {
    rootCause: 'add uses the minus operator.',
    evidence: [{ path: 'src/math.js', line: 2, quote: 'return a - b;' }],
    plan: 'Use plus, and add a test.',
    confidence: 0.9,
    ...overrides,
  });

export const callDone = (overrides = {}) =>
  callTool('done', { title: 'make add add', changes: 'add now returns the sum.', confidence: 0.9, ...overrides });

export const callDescribe = (overrides = {}) =>
  callTool('describe', { title: 'make add add', changes: 'add now returns the sum.', ...overrides });

export const callVerdict = (overrides = {}) =>
  callTool('verdict', { verdict: 'approve', summary: 'Correct and tested.', confidence: 0.9, ...overrides });

/** Makes every test of `PROJECT` need the variable `SHOP_CURRENCY`. */
export const UNCONFIGURED_FILES = {
  'src/math.js': `${PROJECT['src/math.js']}if (!process.env.SHOP_CURRENCY) throw new Error('SHOP_CURRENCY is not set');\n`,
};
export const CURRENCY_PROPOSAL = callTool('propose', { environment: { variables: { SHOP_CURRENCY: 'EUR' } } });

export const FIX_EDIT = callEdit('src/math.js', 'a - b', 'a + b');
export const TEST_EDIT = callEdit(
  'test/math.test.js',
  "test('doubles'",
  "test('adds', () => {\n  assert.equal(add(2, 3), 5);\n});\n\ntest('doubles'",
);

const CONVERSATION_KINDS = {
  remarks: 'inspect',
  classify: 'classify',
  findings: 'engineer',
  verdict: 'review',
  translation: 'translate',
  describe: 'describe',
  answer: 'question',
  propose: 'setup',
};
const KINDS_BY_SYSTEM_PROMPT = { 'failing checks': 'heal', 'You revise a pull request': 'revise' };
export const getConversationKind = ({ tools, system }) =>
  Object.entries(KINDS_BY_SYSTEM_PROMPT).find(([text]) => JSON.stringify(system).includes(text))?.[1] ??
  tools.map(({ name }) => CONVERSATION_KINDS[name]).find(Boolean);

/**
 * Creates a script for a fake model server. Each kind of conversation has a list of replies (or functions of the
 * request), returned
 * in order; the last one repeats. A repeated request, as a resumed run may send, gets the same reply.
 */
export function createModelScript(replies = {}) {
  const repliesByKind = {
    classify: [[callClassify()]],
    engineer: [({ messages }) => (messages.length === 1 ? [callFindings()] : [FIX_EDIT, TEST_EDIT, callDone()])],
    review: [[callVerdict()]],
    describe: [[callDescribe()]],
    ...replies,
  };
  const requestsByKind = {};
  return (request) => {
    const kind = getConversationKind(request);
    const seen = (requestsByKind[kind] ??= []);
    const question = JSON.stringify(request.messages);
    if (!seen.includes(question)) seen.push(question);
    const reply = repliesByKind[kind][Math.min(seen.indexOf(question), repliesByKind[kind].length - 1)];
    return typeof reply === 'function' ? reply(request) : reply;
  };
}

/** The newest message of a request, as text. */
export const getLastMessageText = ({ messages }) =>
  messages
    .at(-1)
    .content.map((block) => block.text ?? block.content)
    .join('\n');
