import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { getHomePath } from '../../common/files/home.ts';
import { hashContent, toSingleLine } from '../../common/text/format.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import type { Project } from '../../languages/project.ts';
import { getSandboxStatus } from '../../sandbox/status.ts';
import type { GateQuestion, Gates } from '../engine/gates.ts';
import type { StepJournal } from '../engine/step-journal.ts';

const MAX_DECLARATION_CHARS = 1000;

const getDeclarationKey = (declaration: string) => hashContent(['dependency', declaration]);

interface CommandConsentOptions {
  journal: StepJournal;
  gates: Gates;
  /** The user passed `--no-sandbox`, which approves every command. */
  noSandbox: boolean;
  /** Decline to install new dependencies without opening a gate. */
  declinesInstalls: boolean;
  getRepository: () => RunRepository;
  getProjects: () => Promise<Project[]>;
}

/** Asks the user before a command runs with less isolation than the sandbox normally provides. */
export class CommandConsent {
  private readonly options: CommandConsentOptions;

  constructor(options: CommandConsentOptions) {
    this.options = options;
  }

  async isSandboxed(): Promise<boolean> {
    return !this.options.noSandbox && (await getSandboxStatus()).available;
  }

  /** Returns the question that the user must approve before the project's commands run, if there is one. */
  async getPendingQuestion(): Promise<GateQuestion | undefined> {
    if (this.options.noSandbox) return undefined;
    const status = await getSandboxStatus();
    if (status.available && !status.sharesLoopback) return undefined;
    const question: GateQuestion = status.available
      ? {
          kind: 'command',
          title: 'Let this repository’s tests reach servers on this machine?',
          detail: 'On macOS the sandbox cannot tell a test’s own loopback server from yours.',
          offers: ['remember'],
        }
      : {
          kind: 'command',
          title: 'Run this project’s commands and git hooks without a sandbox?',
          detail: [status.reason, 'They will run code that the model wrote:', ...(await this.listCommands())].join(
            '\n',
          ),
          offers: ['remember'],
        };
    const consentKey = this.getConsentKey(question);
    return this.hasConsent(consentKey) || existsSync(getHomePath('consents', consentKey)) ? undefined : question;
  }

  /** Resolves once the project's commands may run. A rejection cancels the run. */
  async approveProjectCommands(): Promise<void> {
    for (let askCount = 0, question; (question = await this.getPendingQuestion()); askCount++) {
      const { choice, remember } = await this.options.gates.confirm(`commands-${askCount}`, question);
      if (choice !== 'approve') continue;
      const consentKey = this.getConsentKey(question);
      if (remember || (await this.isSandboxed())) {
        mkdirSync(getHomePath('consents'), { recursive: true });
        writeFileSync(getHomePath('consents', consentKey), '');
      }
      this.recordConsent(consentKey);
    }
  }

  /** Without a sandbox, each command from a model needs its own approval. Returns the refusal message, if any. */
  async checkModelCommand(command: string): Promise<string | undefined> {
    const { journal, gates, noSandbox } = this.options;
    if (noSandbox || (await this.isSandboxed())) return undefined;
    const question = { kind: 'command', title: 'Run the model’s command without a sandbox?', detail: command } as const;
    const { choice, text } = await gates.ask(hashContent([command, journal.state.usage.requests]), question);
    return choice === 'approve' ? undefined : `The maintainer did not allow this command. ${text ?? ''}`;
  }

  /** Installing the dependencies that a change has `declared` uses the network and runs unreviewed code. */
  async approveInstall(commands: string[], declared: string): Promise<boolean> {
    const { gates, noSandbox, declinesInstalls } = this.options;
    const consentKey = hashContent([commands, declared]);
    const isAdded = declared.split('\n').every((declaration) => this.hasConsent(getDeclarationKey(declaration)));
    if (noSandbox || isAdded || this.hasConsent(consentKey)) return true;
    if (declinesInstalls) return false;
    const { choice } = await gates.ask(consentKey, {
      kind: 'command',
      title: 'Install the new dependencies, with the network?',
      detail: [`The change declares: ${toSingleLine(declared, MAX_DECLARATION_CHARS)}`, ...commands].join('\n'),
    });
    if (choice === 'approve') this.recordConsent(consentKey);
    return choice === 'approve';
  }

  /** Asks before a package manager's `command` adds dependencies. Returns the refusal message, if any. */
  async checkAddCommand(command: string): Promise<string | undefined> {
    const { gates, noSandbox, declinesInstalls } = this.options;
    const consentKey = hashContent(['add', command]);
    if (noSandbox || this.hasConsent(consentKey)) return undefined;
    if (declinesInstalls) return 'No one is there to approve a new dependency. Do without it.';
    const { choice, text = '' } = await gates.ask(consentKey, {
      kind: 'command',
      title: 'Add and install these dependencies, with the network?',
      detail: command,
    });
    if (choice !== 'approve') return `The maintainer did not allow this dependency. ${text}`;
    this.recordConsent(consentKey);
    return undefined;
  }

  /** Lets the prover install the `declared` dependencies, which an approved command added, without asking again. */
  recordApprovedDependencies(declared: string): void {
    for (const declaration of declared.split('\n').filter(Boolean)) this.recordConsent(getDeclarationKey(declaration));
  }

  private async listCommands(): Promise<string[]> {
    const { describeCommands } = await import('../../environment/projects.ts');
    return describeCommands(await this.options.getProjects());
  }

  /** The key covers the repository and the exact question, so changed commands require new consent. */
  private getConsentKey({ detail }: GateQuestion): string {
    return hashContent([this.options.getRepository().root, detail]);
  }

  private hasConsent(consentKey: string): boolean {
    return !!this.options.journal.state.consents?.includes(consentKey);
  }

  private recordConsent(consentKey: string): void {
    const { journal } = this.options;
    journal.record({ consents: [...(journal.state.consents ?? []), consentKey] });
  }
}
