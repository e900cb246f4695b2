import * as vscode from 'vscode';
import type { Settings } from '../../config/schema.ts';
import type { IntegrationContext } from '../../integrations/context.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';
import type { EditorCredentials } from './credentials.ts';
import { listSignInSites } from './sign-in.ts';
import { getUnsavedText, readUnsavedContents } from './unsaved-files.ts';
import { logError } from './commands.ts';

type SettingValues = Record<string, unknown>;

/** Exists only in the editor; the settings schema does not include it. */
const AUTONOMY_SETTING = 'fixproof.autonomy';

/** Builds the `Frontend` and the `ServiceContext` from the editor's settings and stored credentials. */
export class FrontendFactory {
  private readonly context: vscode.ExtensionContext;
  private readonly credentials: EditorCredentials;
  /** Every `Settings` shares this object, so that a run which has started sends its next request to the chosen model. */
  private readonly models = {} as Settings['models'];

  private readonly partialTextChanged = new vscode.EventEmitter<{ runId: string; text: string }>();
  /** Fires as a model streams text in a run that this window executes. */
  readonly onDidChangePartialText = this.partialTextChanged.event;

  constructor(context: vscode.ExtensionContext, credentials: EditorCredentials) {
    this.context = context;
    this.credentials = credentials;
  }

  async loadSettings(): Promise<Settings> {
    const { loadSettings } = await import('../../integrations/settings.ts');
    const settings = await loadSettings(this.readExplicitSettings());
    const sites = [...settings.services.sites, ...listSignInSites()];
    return {
      ...settings,
      models: Object.assign(this.models, settings.models),
      services: { ...settings.services, sites },
    };
  }

  watchModels(): vscode.Disposable {
    return vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration('fixproof.models')) this.loadSettings().catch(logError);
    });
  }

  /** With `quiet`, which is for background work, a missing credential does not open a prompt. */
  async createFrontend({ quiet = false } = {}): Promise<Frontend> {
    return {
      settings: await this.loadSettings(),
      credentials: (service, origin, required) => this.credentials.findSecret(service, origin, required && !quiet),
      connectEditorModel: async (step) => (await import('../models/language-model.ts')).createEditorModel(step),
      unsavedFiles: { readAll: readUnsavedContents, getText: getUnsavedText },
      attended: true,
      inEditor: true,
      onPartialText: (runId, text) => this.partialTextChanged.fire({ runId, text }),
    };
  }

  async createServiceContext(root: string, options?: { quiet: boolean }): Promise<IntegrationContext> {
    const { loadServiceContext } = await import('../../workflows/project/service-context.ts');
    return loadServiceContext(root, await this.createFrontend(options));
  }

  /** Returns only values that the user has set, so that a manifest default never overrides their settings file. */
  private readExplicitSettings(): SettingValues {
    const manifest = this.context.extension.packageJSON as {
      contributes: { configuration: { properties: SettingValues }[] };
    };
    const keys = manifest.contributes.configuration.flatMap(({ properties }) => Object.keys(properties));
    const values: SettingValues = {};
    for (const key of keys.filter((each) => each !== AUTONOMY_SETTING)) {
      const { workspaceValue, globalValue } = vscode.workspace.getConfiguration().inspect(key) ?? {};
      const names = key.split('.').slice(1);
      const last = names.pop() as string;
      const value = workspaceValue ?? globalValue;
      if (value !== undefined)
        names.reduce((group, name) => (group[name] ??= {}) as SettingValues, values)[last] = value;
    }
    return values;
  }
}
