/** `anthropic`, `bedrock`, `foundry`, `openai`, or the name of a registered integration. */
export type CredentialService = string;

/**
 * A frontend's secret storage, used when no environment variable holds the secret. `origin` is where the secret will be
 * sent. If `required` is set, the frontend may prompt the user.
 */
export type CredentialStore = (
  service: CredentialService,
  origin: string,
  required: boolean,
) => Promise<string | undefined>;

/** The HTTP credentials that git may send to `origin`. */
export interface GitCredential {
  origin: string;
  username: string;
  password: string;
}
