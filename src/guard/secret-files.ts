import { isInTestDirectory } from '../common/test-paths.ts';
import { relative, sep } from 'node:path';
import {
  joinAlternatives,
  normalizeRepositoryPath,
  normalizeCase,
  createFileNamePattern,
  getBaseName,
  DOCUMENT_EXTENSION_PATTERN,
  SOURCE_EXTENSION_PATTERN,
  getPathVariants,
  createDirectoryPattern,
} from './paths.ts';
import { matchesPatterns, type Policy } from './patterns.ts';

const BACKUP_SUFFIX_PATTERN =
  /(~|\.(bak|backup|old|orig|save|sw[op]|tmp|copy|enc|b64|base64|\d+)| copy( \d+)?|(?<=\.(env|pem|key)|id_(rsa|ed25519))\.txt)$/;
const TEMPLATE_NAME_PATTERN =
  /(^|[._-])(examples?|samples?|template|tmpl|tpl|dist|defaults?|schema|skel|j2|jinja2?)([._-]|$)/;

const ENVIRONMENT_FILE_PATTERN = createFileNamePattern(joinAlternatives`
  \.env([._-][^/]*)? [^/]+\.env \.envrc(\.[^/]+)? \.flaskenv \.renviron \.dev\.vars(\.[^/]+)?
  ([^/]+\.)?env\.(local|dev|development|staging|prod|production) (staging|prod|production)\.env\.(ya?ml|json)`);

const KEY_FILE_PATTERN = createFileNamePattern(joinAlternatives`
  [^/]*\.(pem|key|p12|pfx|pkcs12|p8|pk8|jks|jceks|bks|keystore|ppk|kdbx?|keytab|keychain(-db)?|ovpn|snk|pvk|agekey)
  id_(rsa|dsa|ecdsa|ed25519)[^/.]* [^/.]+_(rsa|ecdsa|ed25519) ssh_host_[^/.]+_key secring\.[^/]+
  [^/]*(private|secret)[^/]*\.(asc|gpg|pgp|der|jwk) [^/]*[._-]key\.der [^/]+\.decrypt\.private\.php
  age[._-]?keys?\.txt age/keys\.txt \.?(mnemonic|seed[-_]?phrase)(\.txt)? wallet\.dat`);
const PUBLIC_KEY_PATTERN = /(^|[._-])(pub|public|pubkey|publickey|cacerts?|ca-bundle|ca-certificates|fullchain)[._-]/;

const CREDENTIAL_STORE_PATTERN = createFileNamePattern(joinAlternatives`
  \.npmrc(\.local)? \.pypirc [._]netrc \.git-credentials \.pgpass pgpass\.conf \.my(login)?\.cnf \.?htpasswd \.htdigest
  \.dockercfg \.dockerconfigjson \.docker/config\.json \.kube/config ([^/]*[._-])?kubeconfig(\.(ya?ml|json))?
  \.authinfo \.msmtprc \.?kube/admin\.conf \.s3cfg \.boto \.?rclone\.conf \.sentryclirc \.terraformrc terraform\.rc credentials\.tfrc\.json
  [^/]*\.tf(state|vars)(\.json)? \.?vault[-_]pass(word)?(\.txt)? \.config/gh/hosts\.yml \.m2/settings(-security)?\.xml
  \.?composer/auth\.json local\.settings\.json [^/]+\.publishsettings [^/]+\.pubxml\.user wp-config\.php
  (key|keystore|signing)\.properties [^/]+\.secret\.exs cypress\.env\.json http-client\.private\.env\.json
  client_secrets?[^/]*\.json [^/]*firebase-adminsdk[^/]*\.json [^/]*service[-_]?account(key|[._-][^/]+)?\.json
  [^/]*(gcp|gcloud|sa)[-_]key\.json [^/]*accesskeys\.csv [^/]+\.(secrets?|token|credentials)
  \.(bash|zsh|psql|mysql|python|node_repl)_history \.databrickscfg \.wakatime\.cfg kaggle\.json talosconfig cookies\.txt
  \.(oci|snowsql|talos)/config \.dbt/profiles\.ya?ml \.hex/hex\.config \.config/hub credentials\.[^/]+\.gpg
  (group|host)_vars/(.+/)?vault\.ya?ml gha-creds-[^/]+\.json (play|play-store|firebase|google)[-_]key\.json
  [a-z][a-z-]+-\d{6}-[\da-f]{12}\.json`);

const PRIVATE_DIRECTORY_PATTERN = createDirectoryPattern(
  joinAlternatives`\.ssh \.gnupg \.aws \.azure(?!/(pipelines|templates)/|/.*\.ya?ml$) \.gcloud \.config/gcloud \.secrets? \.credentials \.envs`,
);
const SECRETS_DIRECTORY_PATTERN = /(^|\/)(secrets?|credentials)\/((?!(src|lib|tests?|testdata|docs?)\/)[^/]+\/)?[^/]+$/;

/** Data formats, as opposed to source code and documentation. */
const DATA_EXTENSION_PATTERN =
  /\.(json[c5]?|ya?ml|toml|ini|cfg|conf|config|properties|txt|xml|csv|plist|xcconfig|pickle|pkl|dat|db)$/;
const PROJECT_FILE_PATTERN = createFileNamePattern(joinAlternatives`
  (package(-lock)?|[jt]sconfig[^/]*|project|composer|deno|api-extractor)\.json (cargo|pyproject)\.toml pom\.xml
  (cmakelists|requirements[^/]*)\.txt (kustomization|chart)\.ya?ml setup\.cfg known_hosts [^/]+\.pub
  (readme|licen[sc]e|notice|changelog|owners|build|makefile|dockerfile)(\.txt)? \.(git(keep|ignore|attributes)|(eslint|prettier|npm)ignore|keep)`);

/** A name that ends in a kind of secret (`db-password`), optionally with an environment (`secrets.prod`). */
const SECRET_SUFFIX_PATTERN = new RegExp(
  `(^|[._ -])${joinAlternatives`
    (client|app)?secrets? credentials? creds passwords? passwd passphrase (access|auth|api|refresh)?token
    (access|auth|oauth|api|refresh)[._-]?tokens (api|private|secret|access|deploy|signing|master|ssh)[._-]?keys?`}` +
    `([._-]${joinAlternatives`local dev development test qa stag(e|ing) prod production live ci cache store backup base enc env \d+`})*$`,
);
/** A name with any qualifier (`secrets-eu-west`), except one that names a topic (`secrets-manager`). */
const SECRET_PREFIX_PATTERN =
  /^\.?(secrets|credentials)[._-](?!manag|polic|provider|store|scan|rotat|guide|api|spec|form)/;
/** Names that are credential stores only at the root or in a configuration directory. */
const GENERIC_STORE_PATTERN =
  /^((\.?config|conf|\.auth)\/)?\.?((auth|env|keys?)\.(json|txt)|tokens\.(json|txt|ya?ml))$|^\.?(keys|tokens)\/[^/]+\.txt$/;
/** Files such as `reset-password.yml` and `external-secret.yaml` refer to a secret but contain none. */
const SECRET_TOPIC_PATTERN =
  /(^|[._-])(reset|forgot|change|create|get|list|update|delete|rotate|check|scan|detect|common|weak|banned|external|sealed|design)[._-]/;
const NON_SECRET_DIRECTORY_PATTERN = createDirectoryPattern(joinAlternatives`
  _?locales? i18n l10n lang translations? messages templates? views res schemas? crds? openapi swagger
  api/paths docs?/api man corpus roles/[^/]+/(tasks|handlers|meta) bin abis? migrations \.github/(workflows|issue_template) \.gitlab/ci \.circleci \.buildkite`);

function hasSecretDataName(path: string): boolean {
  const name = getBaseName(path);
  const isData = DATA_EXTENSION_PATTERN.test(name) || !name.includes('.', 1);
  if (!isData || PROJECT_FILE_PATTERN.test(path) || NON_SECRET_DIRECTORY_PATTERN.test(path)) return false;
  if (/(^|\/)(docs?\/.*\.txt|(scripts|cmd)\/[^/.]+)$/.test(path)) return false;
  if (GENERIC_STORE_PATTERN.test(path) || SECRETS_DIRECTORY_PATTERN.test(path)) return true;
  const stem = name.replace(DATA_EXTENSION_PATTERN, '');
  return (SECRET_SUFFIX_PATTERN.test(stem) || SECRET_PREFIX_PATTERN.test(stem)) && !SECRET_TOPIC_PATTERN.test(name);
}

function hasSecretName(variant: string): boolean {
  const path = variant.replace(BACKUP_SUFFIX_PATTERN, '').replace(BACKUP_SUFFIX_PATTERN, '');
  const name = getBaseName(path);
  if (DOCUMENT_EXTENSION_PATTERN.test(name) || name.endsWith('.d.ts')) return false;
  if (KEY_FILE_PATTERN.test(path)) return !PUBLIC_KEY_PATTERN.test(name) || /priv|secret/.test(name);
  if (TEMPLATE_NAME_PATTERN.test(name) && !name.endsWith('.local') && !name.includes('default_credentials'))
    return false;
  if (ENVIRONMENT_FILE_PATTERN.test(path) || CREDENTIAL_STORE_PATTERN.test(path)) return true;
  if (PRIVATE_DIRECTORY_PATTERN.test(path))
    return !PROJECT_FILE_PATTERN.test(path) && !SOURCE_EXTENSION_PATTERN.test(name);
  return hasSecretDataName(path);
}

/** Whether `path` is a secret file or matches `policy.deny`. */
export function isSecretFile(path: string, policy: Policy): boolean {
  return getPathVariants(path).some(
    (variant) =>
      matchesPatterns(policy.deny, variant) || (hasSecretName(variant) && !matchesPatterns(policy.allow, variant)),
  );
}

/** Like `isSecretFile` for an absolute `file`, which may be outside `root`, such as `~/.aws/credentials`. */
export const isSecretOnDisk = (file: string, root: string, policy: Policy): boolean =>
  isSecretFile(
    normalizeRepositoryPath(relative(root, file)) ?? file.split(sep).filter(Boolean).slice(-3).join('/'),
    policy,
  );

const FIXTURE_DIRECTORY_PATTERN = createDirectoryPattern(
  joinAlternatives`_*fixtures?_* test[-_]?(data|files|certs|keys|resources)`,
);
/** In these directories, `test` names a deployment environment with real secrets. */
const DEPLOYMENT_DIRECTORIES = joinAlternatives`
  \.?envs? environments? deploy(ments?)? infra(structure)? terraform k8s kubernetes helm overlays clusters?
  inventor(y|ies) \.?secrets?`;
const TEST_DEPLOYMENT_PATTERN = createDirectoryPattern(`${DEPLOYMENT_DIRECTORIES}/([^/]+[-_.])?test(ing)?`);
const PRODUCTION_PATTERN = /(^|[/._-])(prod|production|staging|live)([/._-]|$)|\.tf(state|vars)/;

/** Whether a tracked secret file is a test fixture. Commands may read fixtures, but the model may not. */
export function isTestFixture(path: string, policy: Policy): boolean {
  const normalizedPath = normalizeCase(path);
  if (
    normalizedPath.endsWith('.local') ||
    getPathVariants(path).some((variant) => matchesPatterns(policy.deny, variant))
  )
    return false;
  if (FIXTURE_DIRECTORY_PATTERN.test(normalizedPath) || /(^|\/)\.env\.test(ing)?$/.test(normalizedPath)) return true;
  return (
    isInTestDirectory(normalizedPath) &&
    !TEST_DEPLOYMENT_PATTERN.test(normalizedPath) &&
    !PRODUCTION_PATTERN.test(normalizedPath)
  );
}
