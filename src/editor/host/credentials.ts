import * as vscode from 'vscode';
import type { CredentialService } from '../../common/secrets/credentials.ts';
import type { Settings } from '../../config/schema.ts';
import { INTEGRATIONS } from '../../integrations/registry.ts';
import { requireInput, registerCommand, showNotification, escapeLinks } from './commands.ts';
import { findSignInProvider, SIGN_IN_PROVIDERS } from './sign-in.ts';
import type { SecretSlot } from './stored-keys.ts';

const SECRET_NAMES: Record<CredentialService, string> = {
  anthropic: 'Anthropic API key',
  bedrock: 'Amazon Bedrock API key',
  foundry: 'Microsoft Foundry API key',
  openai: 'OpenAI-compatible API key',
  ...Object.fromEntries(INTEGRATIONS.map(({ name, credentials }) => [name, credentials.tokenLabel])),
};

async function pickSecret(settings: Settings, storageKeys: string[], title: string): Promise<SecretSlot> {
  const { findOverridingVariable, listConfiguredSlots } = await import('./stored-keys.ts');
  const configuredKeys = listConfiguredSlots(settings).map(({ service, origin }) => `${service} ${origin}`);
  const items = [...new Set([...storageKeys, ...configuredKeys])].map((key) => {
    const [service = '', origin = ''] = key.split(' ');
    const variable = findOverridingVariable(settings, { service, origin });
    const notes = [
      storageKeys.includes(key) ? 'Stored' : 'Not stored',
      variable && `${variable} is set, and overrides it`,
    ];
    return {
      label: SECRET_NAMES[service] ?? service,
      description: origin,
      detail: notes.filter(Boolean).join('. '),
      service,
      origin,
    };
  });
  return requireInput(vscode.window.showQuickPick(items, { title, matchOnDescription: true }));
}

async function inputSecret(service: CredentialService, prompt: string): Promise<string | undefined> {
  const input = await vscode.window.showInputBox({
    title: `Fixproof: ${SECRET_NAMES[service]}`,
    prompt: escapeLinks(prompt),
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : 'A key contains only printable ASCII characters, and no spaces.',
  });
  return input?.trim() || undefined;
}

/** Stores each key or token in SecretStorage, under the only origin that may receive it. */
export class EditorCredentials {
  private readonly secrets: vscode.SecretStorage;
  private readonly loadSettings: () => Promise<Settings>;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** Open prompts by storage key, so that concurrent runs share one prompt. */
  private readonly pendingPrompts = new Map<string, Promise<string | undefined>>();

  constructor(secrets: vscode.SecretStorage, loadSettings: () => Promise<Settings>) {
    this.loadSettings = loadSettings;
    this.secrets = secrets;
  }

  async findSecret(service: CredentialService, origin: string, required: boolean): Promise<string | undefined> {
    const key = `${service} ${origin}`;
    const provider = findSignInProvider(service, origin);
    const getSessionToken = async () =>
      provider && (await vscode.authentication.getSession(provider.id, provider.scopes, { silent: true }))?.accessToken;
    const storedSecret = (await this.secrets.get(key)) ?? (await getSessionToken());
    if (storedSecret || !required) return storedSecret;
    const prompt =
      this.pendingPrompts.get(key) ??
      this.promptForSecret(service, origin).finally(() => this.pendingPrompts.delete(key));
    this.pendingPrompts.set(key, prompt);
    return prompt;
  }

  register(): vscode.Disposable[] {
    return [
      this.changed,
      this.secrets.onDidChange(() => this.changed.fire()),
      vscode.authentication.onDidChangeSessions(({ provider }) => {
        if (SIGN_IN_PROVIDERS.some(({ id }) => id === provider.id)) this.changed.fire();
      }),
      registerCommand('setApiKey', async (site?: { service?: CredentialService; origin: string }) => {
        const { service, origin } = site?.service
          ? { service: site.service, origin: site.origin }
          : await pickSecret(await this.loadSettings(), await this.secrets.keys(), 'Set a key or token');
        await this.promptForSecret(service, origin);
      }),
      registerCommand('forgetApiKey', async () => {
        const { service, origin } = await pickSecret(
          await this.loadSettings(),
          await this.secrets.keys(),
          'Forget a key or token',
        );
        await this.secrets.delete(`${service} ${origin}`);
        showNotification('Information', `Removed the stored key for ${origin}.`);
      }),
    ];
  }

  private async promptForSecret(service: CredentialService, origin: string): Promise<string | undefined> {
    const key = `${service} ${origin}`;
    const provider = findSignInProvider(service, origin);
    if (provider) {
      const methods = [`Sign in with ${provider.label}`, 'Paste a token'];
      const method = await vscode.window.showQuickPick(methods, {
        title: `Connect to ${origin}`,
        ignoreFocusOut: true,
      });
      if (!method) return undefined;
      if (method === methods[0]) {
        const { accessToken } = await vscode.authentication.getSession(provider.id, provider.scopes, {
          createIfNone: true,
        });
        await this.secrets.delete(key);
        this.changed.fire();
        return accessToken;
      }
    }
    const [{ findOverridingVariable, isKeyRejected }, settings] = await Promise.all([
      import('./stored-keys.ts'),
      this.loadSettings(),
    ]);
    let secret = await inputSecret(service, `It is stored in the editor’s secret storage and sent only to ${origin}.`);
    // A restricted key may be unable to list models, so the user can insist on one.
    for (let rejected; secret && secret !== rejected && (await isKeyRejected(settings, { service, origin }, secret));) {
      rejected = secret;
      secret = await inputSecret(
        service,
        `${origin} rejected that key. Enter another, or the same one to store it anyway.`,
      );
    }
    if (!secret) return undefined;
    await this.secrets.store(key, secret);
    const variable = findOverridingVariable(settings, { service, origin });
    if (variable) showNotification('Warning', `The key is stored, but ${variable} is set and overrides it.`);
    return secret;
  }
}
