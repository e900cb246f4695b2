import * as vscode from 'vscode';
import { normalizeError } from '../../common/errors.ts';
import { type ModelStep, MODEL_SERVICES, type StepModel } from '../../config/sections/models.ts';
import { formatCount } from '../../common/text/format.ts';
import { listModels } from '../../models/list-models.ts';
import type { ModelAccess } from '../../models/connect.ts';
import { hasPrice } from '../../models/prices.ts';
import { findApiKey, findBaseUrl, PROVIDER_DEFINITIONS, type HttpProviderName } from '../../models/providers.ts';
import { findTeamFile } from '../../team/find-team.ts';
import { summarizeMember } from '../../team/member.ts';
import { requireInput, showNotification, escapeIcons } from '../host/commands.ts';
import { listRepositoryRoots } from '../host/workspace.ts';
import { STEP_LABELS } from '../../presentation/labels.ts';

type ModelSelection = Pick<StepModel, 'provider' | 'model' | 'baseUrl'> & { readOnly?: boolean };

interface ProviderItem extends vscode.QuickPickItem {
  choose(): ModelSelection | Promise<ModelSelection>;
}

const TITLE = 'Choose Model';
const NO_PRICE_LABEL = 'no known price';

const STEP_GROUPS: { label: string; steps: ModelStep[] }[] = [
  { label: 'Every step', steps: ['classify', 'investigate', 'fix', 'review', 'inspect'] },
  { label: 'Root cause and Fix', steps: ['investigate', 'fix'] },
  { label: STEP_LABELS.review.title, steps: ['review'] },
  { label: `${STEP_LABELS.inspect.title} in a pull request`, steps: ['inspect'] },
  { label: STEP_LABELS.classify.title, steps: ['classify'] },
  { label: STEP_LABELS.investigate.title, steps: ['investigate'] },
  { label: STEP_LABELS.fix.title, steps: ['fix'] },
];

const pickItem = <Item extends vscode.QuickPickItem>(items: Item[] | Promise<Item[]>, hint: string) =>
  requireInput(
    vscode.window.showQuickPick(items, {
      title: TITLE,
      placeHolder: hint,
      matchOnDescription: true,
      ignoreFocusOut: true,
    }),
  );

async function promptForText(prompt: string, value = ''): Promise<string> {
  const validateInput = (text: string) => (text.trim() ? undefined : 'This cannot be empty.');
  return (
    await requireInput(vscode.window.showInputBox({ title: TITLE, prompt, value, validateInput, ignoreFocusOut: true }))
  ).trim();
}

const getConfiguredEndpoint = ({ settings }: ModelAccess, provider: HttpProviderName) =>
  Object.values(settings.models).find((step) => step.provider === provider)?.baseUrl ?? '';

async function chooseFromService(provider: HttpProviderName, access: ModelAccess): Promise<ModelSelection> {
  const configuredUrl = getConfiguredEndpoint(access, provider);
  const { keyIsOptional, cloud } = PROVIDER_DEFINITIONS[provider];
  const baseUrl =
    provider === 'compatible' || cloud
      ? await promptForText(
          `The endpoint, such as ${cloud?.exampleUrl ?? 'https://api.example.com/v1'}`,
          findBaseUrl({ provider, baseUrl: configuredUrl }, access),
        )
      : configuredUrl;
  const choice = { provider, baseUrl };
  if (!(await findApiKey(choice, access, true)) && !keyIsOptional) throw new vscode.CancellationError();
  const names = await listModels(choice, access)
    .catch(async (error: unknown) => {
      if (normalizeError(error).code !== 'auth' || !keyIsOptional) throw error;
      await access.credentials?.('openai', new URL(baseUrl || PROVIDER_DEFINITIONS[provider].url).origin, true);
      return listModels(choice, access);
    })
    .catch((error: unknown) => {
      // Not every endpoint can list its models.
      if (normalizeError(error).code === 'model') return [];
      throw error;
    });
  const items = names.map((model) => ({
    label: escapeIcons(model),
    description: hasPrice(provider, model) ? '' : NO_PRICE_LABEL,
    model,
  }));
  const { model } = await pickItem(
    [...items, { label: 'Another model…', model: '', alwaysShow: true }],
    'Which model?',
  );
  return { ...choice, model: model || (await promptForText('The model’s name')) };
}

async function createServiceItem(provider: HttpProviderName, access: ModelAccess): Promise<ProviderItem> {
  const { label, keyIsOptional, cloud } = PROVIDER_DEFINITIONS[provider];
  const choice = { provider, baseUrl: getConfiguredEndpoint(access, provider) };
  const describeAvailability = async () => {
    if (provider === 'compatible') return choice.baseUrl || 'any other endpoint';
    if (cloud) return findBaseUrl(choice, access) || 'Claude, in your cloud account';
    if (keyIsOptional) return 'a server on this machine';
    return (await findApiKey(choice, access, false)) ? 'the key is set' : 'needs a key';
  };
  const description = await describeAvailability().catch((error: unknown) => normalizeError(error).message);
  return { label: `${label}…`, description, choose: () => chooseFromService(provider, access) };
}

async function listEditorModelItems(): Promise<ProviderItem[]> {
  return (await vscode.lm.selectChatModels()).map(({ name, vendor, id }) => ({
    label: escapeIcons(name),
    description: escapeIcons(`${vendor}, in the editor; needs no key; ${NO_PRICE_LABEL}`),
    detail: 'Each tool round may count as one request against your plan.',
    choose: () => ({ provider: 'vscode', model: `${vendor}/${id}`, baseUrl: '' }),
  }));
}

async function listMemberItems(): Promise<ProviderItem[]> {
  const files = (await listRepositoryRoots()).map((root) => findTeamFile(root));
  const teams = await Promise.all(files.flatMap((file) => (file?.isTrusted ? file.parse() : [])));
  return teams
    .flatMap(({ members }) => members)
    .map((member) => ({
      label: member.id,
      description: escapeIcons(`team member: ${summarizeMember(member)}`),
      choose: () => ({ provider: 'member', model: member.id, baseUrl: '', readOnly: member.readOnly }),
    }));
}

export async function chooseModel(access: ModelAccess): Promise<void> {
  const items = Promise.all([
    listEditorModelItems(),
    listMemberItems().catch(() => []),
    ...MODEL_SERVICES.map((each) => createServiceItem(each, access)),
  ]);
  const item = await pickItem(
    items.then((found) => found.flat()),
    'Which provider?',
  );
  const { readOnly, ...selection } = await item.choose();
  const groups = STEP_GROUPS.filter(({ steps }) => !(readOnly && steps.includes('fix'))).map((group) => ({
    ...group,
    description: escapeIcons(
      `now ${[...new Set(group.steps.map((step) => access.settings.models[step].model))].join(', ')}`,
    ),
  }));
  const { steps } = await pickItem(groups, `Which steps should use ${selection.model}?`);
  const settings = vscode.workspace.getConfiguration('fixproof.models');
  const previous = { ...access.settings.models };
  for (const step of steps) {
    const current = previous[step];
    for (const key of ['provider', 'model', 'baseUrl'] as const) {
      if (selection[key] !== current[key])
        await settings.update(`${step}.${key}`, selection[key], vscode.ConfigurationTarget.Global);
    }
  }
  showNotification(
    'Information',
    `Fixproof uses ${selection.model} for ${formatCount(steps.length, 'step')}: ${steps.map((step) => STEP_LABELS[step].title).join(', ')}.`,
  );
}
