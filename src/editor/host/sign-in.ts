import * as vscode from 'vscode';
import { INTEGRATIONS } from '../../integrations/registry.ts';

/** The editor's authentication providers that can supply a token for a registered integration. */
export const SIGN_IN_PROVIDERS = INTEGRATIONS.flatMap(
  ({ name, label, editorSignIn }) =>
    editorSignIn?.providers.map((provider) => ({ ...provider, service: name, label, scopes: editorSignIn.scopes })) ??
    [],
);

/** Reads only the user's settings, because a workspace must not choose where a token is sent. */
function readUrlSetting(key: string | undefined): string | undefined {
  const url = key && vscode.workspace.getConfiguration().inspect<string>(key)?.globalValue;
  return url && URL.canParse(url) ? url : undefined;
}

export const findSignInProvider = (service: string, origin: string) =>
  SIGN_IN_PROVIDERS.find((provider) => {
    const url = provider.service === service && (provider.url ?? readUrlSetting(provider.urlSetting));
    return url && new URL(url).origin === origin;
  });

/** Returns the sites that the providers' own settings name, such as `github-enterprise.uri`. */
export const listSignInSites = (): { service: string; url: string }[] =>
  SIGN_IN_PROVIDERS.flatMap(({ service, urlSetting }) => {
    const url = readUrlSetting(urlSetting);
    return url ? { service, url } : [];
  });
