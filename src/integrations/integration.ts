import type { Ticket } from '../common/ticket.ts';
import type { Settings } from '../config/schema.ts';
import type { CodeHost, CodeHostOptions } from './hosts/code-host.ts';
import type { ServiceDefinition, Site } from './sites/site.ts';
import type { Tracker } from './tickets/tracker.ts';

/** Everything that the rest of Fixproof knows about one service. Each is declared in `NAME/index.ts`. */
export interface Integration extends ServiceDefinition {
  /** The sites that environment variables name, then the public site. */
  listDefaultSites(): Site[];
  /** Returns the base URL of the unconfigured site that `url` belongs to, if `url` has this service's shape. */
  inferSiteUrl?(url: URL): string | undefined;
  /** The environment variables that an MCP client must pass on to `fixproof mcp`. */
  forwardedVariables: string[];
  editorSignIn?: EditorSignIn;
  tracker: TrackerDefinition;
  host?: CodeHostDefinition;
}

/** The editor's authentication providers that can supply a token. */
export interface EditorSignIn {
  scopes: string[];
  /** Each serves one site: `url`, or the URL in the editor setting `urlSetting`. */
  providers: { id: string; url?: string; urlSetting?: string }[];
}

export interface TrackerDefinition {
  /** Matched against the path and query after the site's URL. The groups are `key` and, optionally, `path`. */
  urlPatterns: RegExp[];
  /** The upper-case prefixes of short references that mean this tracker by default, such as `GH` in `GH-42`. */
  prefixes?: string[];
  /** Set if each ticket belongs to a repository. Matches the paths that a `PATH#42` reference may have. */
  repositoryPathPattern?: RegExp;
  /** Set if keys start with the user's own project prefix, as in `ENG-12`. */
  projectKeys?: { requiredVariables: string[] };
  /** Why no site was found, as a clause of an error message. */
  missingSiteReason: string;
  /** Whether the user has set up `site`. Needed only if a default site exists without any configuration. */
  isConfigured?(site: Site, settings: Settings): boolean;
  /** The line that links a pull request to the ticket. By default it uses the issue number or the URL. */
  formatClosingLine?(ticket: Ticket): string;
  load(): Promise<Tracker>;
}

export interface CodeHostDefinition {
  publicHostname: string;
  /** Whether `www.HOST`, `ssh.HOST`, `altssh.HOST` and SSH aliases such as `HOST-work` mean `publicHostname`. */
  hasHostnameAliases: boolean;
  /** Converts an SSH remote whose hostname or path differs from that of the web URL. */
  convertSshRemote?(hostname: string, path: string): string | undefined;
  /** Whether an SSH remote's path starts with the path of the site's URL. */
  sshPathIncludesSitePath: boolean;
  /** A substring of every repository's path. */
  repositoryPathMarker: string;
  /** Appended to a repository's web URL to make its clone URL. */
  cloneUrlSuffix: string;
  /** For links to pull requests and CI runs. They are matched like `TrackerDefinition.urlPatterns`. */
  linkPatterns: Record<'pull' | 'run', RegExp>;
  load(): Promise<new (options: CodeHostOptions) => CodeHost>;
}
