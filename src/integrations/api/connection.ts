import { FixproofError } from '../../common/errors.ts';
import { HttpClient } from '../../common/http/client.ts';
import { registerSecret } from '../../common/secrets/known-secrets.ts';
import type { IntegrationContext } from '../context.ts';
import { readVariable, type Site } from '../sites/site.ts';

function getTokenAdvice({ definition, url, tokenVariables }: Site): string {
  if (!tokenVariables.length) return `To use a token for ${url}, add it to services.sites with a tokenVariable.`;
  const name = tokenVariables.find((variable) => process.env[variable]) ?? tokenVariables[0];
  const { tokenHint } = definition.credentials;
  return `Set ${name} to a valid token for ${url}${tokenHint ? ` (${tokenHint})` : ''}.`;
}

/** An HTTP client for one site's API, authenticated with that site's token. */
export class Connection {
  readonly site: Site;
  readonly http: HttpClient;
  private readonly context: IntegrationContext;
  /** Caches the results of `context.credentials` by its `required` argument, so the user is prompted at most once. */
  private readonly storeResults = new Map<boolean, Promise<string | undefined>>();

  constructor(site: Site, context: IntegrationContext) {
    this.site = site;
    this.context = context;
    this.http = new HttpClient({
      name: site.definition.label,
      base: site.api,
      findCredentialBase: async (probe) => site.definition.findTokenApiUrl?.(site, probe),
      headers: site.definition.headers,
      advice: getTokenAdvice(site),
      getAuthorization: (required) => this.getAuthorization(required),
      signal: context.signal,
    });
  }

  /** Reads the token from the environment, or else from the frontend's store, which may prompt if `required` is set. */
  async getToken(required: boolean): Promise<string | undefined> {
    const { definition, url, tokenVariables } = this.site;
    const token = readVariable(...tokenVariables) ?? (await this.getStoredToken(required))?.trim();
    if (!token) return undefined;
    registerSecret(token);
    if (/^[\x21-\x7e]+$/.test(token)) return token;
    throw new FixproofError(
      'auth',
      `The ${definition.label} token for ${url} contains a space or a character that is not printable ASCII.`,
    );
  }

  async requireToken(): Promise<void> {
    if (await this.getToken(true)) return;
    throw new FixproofError('auth', `${this.site.definition.label} needs a token. ${getTokenAdvice(this.site)}`);
  }

  private async getStoredToken(required: boolean): Promise<string | undefined> {
    const { service, url } = this.site;
    const result =
      this.storeResults.get(true) ??
      this.storeResults.get(required) ??
      this.context.credentials?.(service, new URL(url).origin, required);
    if (result) this.storeResults.set(required || this.storeResults.has(true), result);
    return result;
  }

  private async getAuthorization(required: boolean): Promise<string | undefined> {
    const token = await this.getToken(required);
    if (!token) return undefined;
    return this.site.definition.credentials.formatAuthorization?.(token, this.site) ?? `Bearer ${token}`;
  }
}
