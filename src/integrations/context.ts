import type { CredentialStore } from '../common/secrets/credentials.ts';
import type { RepositoryConfig, Settings } from '../config/schema.ts';

export interface IntegrationContext {
  settings: Settings;
  config: RepositoryConfig;
  remoteUrl?: string;
  /** The user's fork of `remoteUrl`, if the clone has a remote for it. Pull requests then come from the fork. */
  forkUrl?: string;
  /** Called with the origin of a site's web pages, such as `https://github.com`. */
  credentials?: CredentialStore;
  /** Called with an absolute path before that file is read as a ticket. */
  isSecretFile?: (file: string) => boolean;
  signal?: AbortSignal;
}
