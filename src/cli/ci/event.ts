import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { FixproofError, getErrorMessage } from '../../common/errors.ts';
import { validate } from '../../common/validate.ts';
import type { CodeHost } from '../../integrations/hosts/hosts.ts';

const DEFAULT_LABEL = 'fixproof';

const userSchema = z.object({ login: z.string(), type: z.optional(z.string()) });
const repositorySchema = z.object({ full_name: z.string() });
const issueSchema = z.object({ number: z.int(), html_url: z.url(), pull_request: z.optional(z.unknown()) });
const actionShape = { action: z.string(), sender: userSchema, label: z.optional(z.object({ name: z.string() })) };

type GitHubUser = z.output<typeof userSchema>;

export interface GitHubEvent {
  name: string;
  payload: unknown;
}

/** Either the reason why no run starts, or the run's target and a function that replies to the requester. */
export type CiTrigger = { ignored: string } | { subject: string; acknowledge?(): Promise<unknown> };

/** Reads the event from its file, so that untrusted text never passes through a workflow expression or a shell. */
export function readEvent(): GitHubEvent | undefined {
  const { GITHUB_EVENT_NAME: name, GITHUB_EVENT_PATH: file } = process.env;
  if (!name || !file) return undefined;
  try {
    return { name, payload: JSON.parse(readFileSync(file, 'utf8')) };
  } catch (error) {
    throw new FixproofError('usage', `The event in ${file} cannot be read: ${getErrorMessage(error)}`);
  }
}

const parsePayload = <Shape extends z.core.$ZodLooseShape>({ name, payload }: GitHubEvent, shape: Shape) =>
  validate(z.object(shape), payload, 'usage', `The ${name} event`);

/** Returns the inputs of a `workflow_dispatch` event, or an empty object for other events. */
export const getDispatchInputs = (event: GitHubEvent | undefined): Record<string, unknown> =>
  (event?.name === 'workflow_dispatch' && parsePayload(event, { inputs: z.nullish(z.looseObject({})) }).inputs) || {};

const isBot = ({ login, type }: GitHubUser) => type === 'Bot' || login.endsWith('[bot]');

/** Prevents Fixproof's own comments and pushes from triggering another run. */
export async function ignoreOwnAccount(login: string, host: CodeHost): Promise<CiTrigger | undefined> {
  const isItself = login.toLowerCase() === (await host.getLogin()).toLowerCase();
  return isItself ? { ignored: `${login} is the account that Fixproof itself uses.` } : undefined;
}

/** A run costs money and pushes, so `sender` needs write access. A label is not sufficient: issue forms add labels for anyone. */
async function ignoreNonWriter(sender: GitHubUser, host: CodeHost): Promise<CiTrigger | undefined> {
  if (isBot(sender)) return { ignored: `${sender.login} is a bot.` };
  if (await host.hasWriteAccess?.(sender.login)) return undefined;
  return { ignored: `${sender.login} may not write to the repository.` };
}

const ignoreOtherLabel = (addedLabel: string | undefined, expectedLabel: string): CiTrigger | undefined =>
  addedLabel?.toLowerCase() === expectedLabel.toLowerCase()
    ? undefined
    : { ignored: `The label "${expectedLabel}" was not added.` };

export function formatAcknowledgement(author: string, commentUrl: string): string {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name, GITHUB_RUN_ID: id } = process.env;
  const job = server && name && id ? ` [Follow the run](${server}/${name}/actions/runs/${id}).` : '';
  // The text contains no mention, so it cannot trigger another run.
  return `Fixproof is working on this, as \`${author}\` [asked](${commentUrl}).${job}`;
}

async function parseCommentEvent(event: GitHubEvent, host: CodeHost): Promise<CiTrigger> {
  const shape = {
    ...actionShape,
    issue: issueSchema,
    comment: z.object({ body: z.string(), html_url: z.url(), user: userSchema }),
  };
  const { action, issue: about, comment } = parsePayload(event, shape);
  if (action !== 'created') return { ignored: 'Only a new comment starts a run.' };
  if (about.pull_request) return { ignored: 'The comment is on a pull request, not on an issue.' };
  const refused = (await ignoreNonWriter(comment.user, host)) ?? (await ignoreOwnAccount(comment.user.login, host));
  if (refused) return refused;
  if (!(await import('./mention.ts')).hasFixproofMention(comment.body)) {
    return { ignored: 'The comment does not call on Fixproof outside quotations and code.' };
  }
  const acknowledge = () => host.addComment(about.number, formatAcknowledgement(comment.user.login, comment.html_url));
  return { subject: about.html_url, acknowledge };
}

async function parseLabelEvent(event: GitHubEvent, host: CodeHost, expectedLabel: string): Promise<CiTrigger> {
  const { action, sender, label, issue: about } = parsePayload(event, { ...actionShape, issue: issueSchema });
  const refused = ignoreOtherLabel(action === 'labeled' ? label?.name : undefined, expectedLabel);
  return refused ?? (await ignoreNonWriter(sender, host)) ?? { subject: about.html_url };
}

/** A pull request from an author without write access is reviewed when a user with write access labels it. */
async function parsePullRequestEvent(event: GitHubEvent, host: CodeHost, expectedLabel: string): Promise<CiTrigger> {
  const { action, sender, label, pull_request } = parsePayload(event, {
    ...actionShape,
    pull_request: z.object({ html_url: z.url() }),
  });
  const refused = action === 'labeled' ? ignoreOtherLabel(label?.name, expectedLabel) : undefined;
  return refused ?? (await ignoreNonWriter(sender, host)) ?? { subject: pull_request.html_url };
}

async function parseCiRunEvent(event: GitHubEvent, host: CodeHost): Promise<CiTrigger> {
  const { workflow_run: ci } = parsePayload(event, {
    workflow_run: z.object({
      html_url: z.url(),
      conclusion: z.nullable(z.string()),
      actor: userSchema,
      repository: repositorySchema,
      head_repository: z.nullable(repositorySchema),
    }),
  });
  if (ci.conclusion !== 'failure') return { ignored: 'The CI run did not fail.' };
  if (ci.head_repository?.full_name !== ci.repository.full_name) return { ignored: 'The CI run is of a fork’s code.' };
  return (await ignoreOwnAccount(ci.actor.login, host)) ?? { subject: ci.html_url };
}

const EVENT_PARSERS: Record<string, Record<string, typeof parseLabelEvent>> = {
  resolve: { issue_comment: parseCommentEvent, issues: parseLabelEvent },
  review: { pull_request: parsePullRequestEvent, pull_request_target: parsePullRequestEvent },
  heal: { workflow_run: parseCiRunEvent },
};

/** Returns the trigger that `event` represents, or undefined if `workflow` does not handle its event type. */
export async function getTrigger(
  workflow: string,
  event: GitHubEvent | undefined,
  host: CodeHost | undefined,
  label = DEFAULT_LABEL,
): Promise<CiTrigger | undefined> {
  const parser = event && EVENT_PARSERS[workflow]?.[event.name];
  if (!parser) return undefined;
  if (!host) throw new FixproofError('usage', 'The checkout’s remote is not on the server that sent the event.');
  return parser(event, host, label);
}
