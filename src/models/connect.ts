import { FixproofError } from '../common/errors.ts';
import { isCloudProvider, type StepModel } from '../config/sections/models.ts';
import type { Model } from './model.ts';
import { findApiKey, type ApiKeyAccess, PROVIDER_DEFINITIONS, resolveBaseUrl } from './providers.ts';

export interface ModelAccess extends ApiKeyAccess {
  /** Connects to one of the editor's language models. Undefined in the CLI. */
  connectEditorModel?(step: StepModel): Promise<Model>;
}

/** Whether every step's model can be used without prompting for an API key. */
export async function canConnectAllModels(access: ModelAccess): Promise<boolean> {
  for (const { provider, baseUrl } of Object.values(access.settings.models)) {
    if (provider === 'member' || (provider === 'vscode' && access.connectEditorModel)) continue;
    if (provider === 'vscode') return false;
    if (!PROVIDER_DEFINITIONS[provider].keyIsOptional && !(await findApiKey({ provider, baseUrl }, access, false)))
      return false;
  }
  return true;
}

export async function connectModel(step: StepModel, access: ModelAccess): Promise<Model> {
  const { provider, baseUrl } = step;
  if (provider === 'vscode' && access.connectEditorModel) return access.connectEditorModel(step);
  if (provider === 'vscode' || provider === 'member') {
    throw new FixproofError(
      'bad-config',
      `The provider "${provider}" works only in the editor. Continue in the editor, or choose another provider.`,
    );
  }
  const url = resolveBaseUrl({ provider, baseUrl }, access);
  const key = await findApiKey({ provider, baseUrl }, access, true);
  const { label, keyVariable, keyIsOptional } = PROVIDER_DEFINITIONS[provider];
  if (key && provider === 'anthropic') return (await import('./anthropic.ts')).createAnthropicModel(step, url, key);
  if ((key || keyIsOptional) && isCloudProvider(provider))
    return (await import('./cloud/cloud-models.ts')).CLOUD_MODEL_FACTORIES[provider](step, url, key);
  if (key || keyIsOptional) return (await import('./openai/openai.ts')).createOpenAiModel(step, url, key);
  const advice = access.connectEditorModel ? 'Enter one when asked, or set' : 'Set';
  throw new FixproofError('no-key', `There is no ${label} API key. ${advice} ${keyVariable}, and try again.`);
}
