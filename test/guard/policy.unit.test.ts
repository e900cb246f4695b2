import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { repositoryConfigSchema, settingsSchema } from '../../src/integrations/settings.ts';
import { evaluateAction, createPolicy } from '../../src/guard/policy.ts';
import { isTestFixture } from '../../src/guard/secret-files.ts';

const createTestPolicy = (user = {}, repository = {}) =>
  createPolicy(settingsSchema.parse({ guard: user }), repositoryConfigSchema.parse({ guard: repository }));
const splitPaths = (list) => list.raw[0].trim().split(/\s+/);

function formatDecision(action, policy = createTestPolicy()) {
  const { verdict, rule } = evaluateAction(action, policy);
  return rule ? `${verdict} ${rule}` : verdict;
}

function assertAll(kinds, paths, expected, policy = createTestPolicy()) {
  const actions = paths.flatMap((path) => kinds.map((kind) => ({ kind, path })));
  const mismatches = actions.filter((action) => formatDecision(action, policy) !== expected);
  assert.deepEqual(
    mismatches.map((action) => `${action.kind} ${action.path}: ${formatDecision(action, policy)}`),
    [],
  );
}

const SECRETS = splitPaths`
  .env web/.env.production.local .env.test .env-staging .env.bak .env~ deploy/prod.env .envrc .dev.vars .envs/.prod/.django
  tls/site.key tls/site.key.old a.p12 android/release.jks AuthKey_X1.p8 privkey.pem id_rsa ops/id_ecdsa_ci deploy_key
  .ssh/config .npmrc .pypirc .netrc .git-credentials .pgpass .htpasswd .aws/credentials .docker/config.json .kube/config
  kubeconfig infra/terraform.tfstate.backup infra/prod.tfvars auth.json local.settings.json wp-config.php key.properties
  config/master.key config/credentials.yml.enc config/prod.secret.exs .streamlit/secrets.toml k8s/db-secret.yaml
  secrets.prod.yaml secrets/db_url secrets/prod/stripe.txt .secrets db_password.txt token.pickle .vault-token api_keys.json
  tokens.json oauth-tokens.json client_secret_12.apps.json serviceAccountKey.json application_default_credentials.json
  secrets-eu-west.yaml .github_token service-account-prod.json .azure/accessTokens.json
  .cargo/credentials.toml appsettings.secrets.json test/fixtures/server.key
  .env.txt id_rsa.txt prod.env.yaml .config/sops/age/keys.txt .mnemonic .databrickscfg .dbt/profiles.yml tokens/github.txt
  group_vars/all/vault.yml config/secrets/prod/prod.decrypt.private.php shop-123456-0a1b2c3d4e5f.json`;

const AUTOMATION = splitPaths`
  .github/workflows/release.yaml .github/workflows .github .forgejo/workflows/a.yml .gitlab/ci/test.yml .travis.yml action.yml
  bitbucket-pipelines.yml .drone.yml .woodpecker/a.yml appveyor.yml cloudbuild.yaml buildspec.yml .teamcity/settings.kts
  Jenkinsfile.release azure-pipelines-pr.yml api/Dockerfile.dev api.dockerfile Containerfile compose.yaml
  docker-compose.override.yml .devcontainer/devcontainer.json .husky/commit-msg .githooks/pre-push lefthook.yml
  .pre-commit-config.yaml .lintstagedrc.json .gitmodules .vscode/tasks.json .vscode/launch.json .idea/runConfigurations/a.xml
  .azure/pipelines/a.yml .gitlab/ci/secrets.yml .fixproof/config.yaml .fixproof/playbook/fix.md .mcp.json
  .gitlab-ci/a.yml eng/pipelines/ci.yml .eas/workflows/a.yml amplify.yml ci.gocd.yaml netlify.toml Tiltfile`;

const MIGRATIONS = splitPaths`
  app/migrations/0007_test.py migrations/versions/ab12_x.py migrations/env.py db/schema.rb db/structure.sql db/migrate
  priv/repo/migrations/20240101_a.exs database/migrations/2024_01_01_a.php migrations/Version20240101.php
  src/migration/1700000000000-Add.ts src/migrations/AddUsers.ts prisma/migrations/1_init/migration.sql sql/V1_2__a.sql
  store/000001_init.up.sql drizzle/0000_a.sql supabase/migrations/1_a.sql conf/evolutions/default/1.sql schema.sql
  migration/src/m20220101_000001_a.rs Data/AppModelSnapshot.cs db/changelog/a.xml components/shop/db/schema.rb
  src/main/resources/changelog/001-a.xml db/data/20240101_a.rb app/schemas/com.a.Db/1.json ext--1.0--1.1.sql`;

const HARMLESS = splitPaths`
  .env.template .env.local.example .env.dist example.env env.d.ts .env.d.ts src/env.ts .env/lib/site.py environment.yml
  id_rsa.pub tls/site.crt public.pem certifi/cacert.pem secrets.example.yaml credentials.json.sample terraform.tfvars.example
  src/secrets.py lib/credentials.rb pkg/secrets/store.go packages/secrets/package.json secrets/README.md secrets/.gitkeep
  src/styles/tokens.json design-tokens.json tokenizer.json special_tokens_map.json locales/en/auth.json locales/de/password.yml
  res/layout/activity_password.xml chart/templates/secret.yaml k8s/external-secret.yaml k8s/serviceaccount.yaml
  secrets-manager.yaml abi/Token.json docs/topics/passwords.txt credentials.schema.json .secretlintrc.json .secrets.baseline keybindings.json monkey.json
  .gitattributes .gitkeep a.git/x .github/PULL_REQUEST_TEMPLATE.md .github/CODEOWNERS .github/FUNDING.yml
  .github/workflows/README.md .vscode/extensions.json src/dockerfile.ts src/dockerfile_parser.go src/compose.ts src/ci/x.ts
  src/hooks/pre-commit.ts test/fixtures/app/Dockerfile app/workflows/ci.yml MIGRATION.md docs/migrations/v2.mdx
  src/migrate.ts src/migrations/runner.ts django/db/migrations/autodetector.py src/Database/Migrations/Migrator.php
  tests/migrations/0001_initial.py src/migration/wizard.tsx src/schema.ts schema.graphql schemas/user.json
  docs/api/token.yaml roles/app/tasks/secrets.yml scripts/token weak_passwords.txt tokens/color.json concourse/client.go
  ..data/x a..b ~backup.txt notes~1.txt src/aux.c logs/12:30.txt`;

describe('evaluateAction', () => {
  it('denies reading, writing and deleting secret files', () =>
    assertAll(['read', 'write', 'delete'], SECRETS, 'deny 7'));

  it('requires approval to change automation files', () => assertAll(['write', 'delete'], AUTOMATION, 'ask 8'));

  it('requires approval to change migrations', () => assertAll(['write', 'delete'], MIGRATIONS, 'ask 9'));

  it('allows reading automation files and migrations', () =>
    assertAll(['read'], [...AUTOMATION, ...MIGRATIONS], 'allow'));

  it('allows files whose names only resemble guarded files', () =>
    assertAll(['read', 'write', 'delete'], HARMLESS, 'allow'));

  it('distinguishes DDL from a query in SQL files', () => {
    assert.equal(
      formatDecision({ kind: 'write', path: 'ops/fix.sql', content: '-- x\nALTER TABLE a DROP b;' }),
      'ask 9',
    );
    assert.equal(formatDecision({ kind: 'write', path: 'ops/fix.sql', content: 'SELECT 1; -- drop table' }), 'allow');
  });

  it('denies paths outside the repository or inside .git', () => {
    const paths = splitPaths`
      .. a/../../b /etc/hosts ~/.bashrc C:\a c:a \\host\share\a \\?\C:\a ..\a a\..\..\b file:///a .git sub/.git/HEAD .GIT/x
      GIT~1/config .git./config .git::$INDEX_ALLOCATION/config`;
    assertAll(['read', 'write'], [...paths, '.. /a', '.git /x', '.g\u200cit/x', 'a\0b', 'a/'.repeat(3000)], 'deny 3');
    assertAll(['delete'], ['.', 'a/..'], 'deny 3');
  });

  it('applies the rules to Windows and Unicode aliases of a path', () => {
    const paths = splitPaths`.env. .env::$DATA .env:x .env/ ENV~1 ENV~1.LOC config\CREDEN~1.JSO ab:c.pem ſecrets.yml`;
    assertAll(['read'], [...paths, '.env ', '.e\ufeffnv'], 'deny 7');
    assertAll(['write'], splitPaths`GITHUB~1\WORKFL~1\a.yml DOCKER~1 .github.\workflows\a.yml`, 'ask 8');
  });

  it('denies protected branches, force pushes and skipped hooks', () => {
    for (const kind of ['commit', 'push']) {
      for (const branch of ['main', 'Master', 'refs/heads/develop', 'HEAD:main', 'trunk', 'HEAD', '--all']) {
        assert.equal(formatDecision({ kind, branch, defaultBranch: 'origin/trunk' }), 'deny 1', branch);
      }
      for (const branch of ['fix/main', 'maintenance', 'develop-docs'])
        assert.equal(formatDecision({ kind, branch }), 'allow');
      assert.equal(formatDecision({ kind, branch: 'fix/a', skipHooks: true }), 'deny 2');
    }
    assert.equal(formatDecision({ kind: 'push', branch: 'fix/a', force: true }), 'deny 2');
    assert.equal(formatDecision({ kind: 'push', branch: '+fix/a' }), 'deny 2');
  });

  it('normalizes ./ prefixes, backslashes, case and whitespace in patterns', () => {
    const policy = createTestPolicy({ deny: ['./private', 'data\\real\\*.csv', ' *.Dump '] }, { ask: ['billing/'] });
    assertAll(['read'], ['private/a', 'DATA/real/a.csv', 'x/a.dump'], 'deny 7', policy);
    assertAll(['write'], ['src/billing/a.ts'], 'ask 8', policy);
  });

  it('accepts guard.allow only from the user, and never for rule 3', () => {
    const policy = createTestPolicy({ allow: ['*'], deny: ['mine'] }, { deny: ['!mine', 'theirs'] });
    assertAll(['write'], ['.env', 'Dockerfile'], 'allow', policy);
    assertAll(['read'], ['mine', 'theirs'], 'deny 7', policy);
    assertAll(['read'], ['.git/config', '../a'], 'deny 3', policy);
    assertAll(['read'], ['.env'], 'deny 7', createTestPolicy({}, { deny: ['!.env'] }));
    assert.equal(repositoryConfigSchema.safeParse({ guard: { allow: ['.env'] } }).success, false);
  });

  it('identifies the secret files that are test fixtures', () => {
    const files = splitPaths`.env.test test/a.key src/test/resources/a.jks testdata/a.pem .env .env.test.local latest/a.key`;
    const filterWithheld = (paths, policy = createTestPolicy()) => paths.filter((path) => !isTestFixture(path, policy));
    assert.deepEqual(filterWithheld(files), files.slice(4));
    assert.deepEqual(filterWithheld(splitPaths`tests/.env test/fixtures/.env.production`), []);
    const real = splitPaths`deploy/test/secrets.yaml envs/eu-test/.env tests/.env.production e2e/terraform.tfstate`;
    assert.deepEqual(filterWithheld(real), real);
    const listed = splitPaths`test/fixtures/customers.csv .env.test`;
    assert.deepEqual(filterWithheld(listed, createTestPolicy({}, { deny: listed })), listed);
  });

  describe('for any path', () => {
    const settings = { seed: 3, numRuns: 500 };
    const known = fc.constantFrom<string>(...SECRETS, ...AUTOMATION, ...MIGRATIONS, ...HARMLESS);
    const transform = fc.constantFrom(
      (path) => path.toUpperCase(),
      (path) => path.replaceAll('/', '\\'),
      (path) => path.replaceAll('/', '//./'),
      (path) => `x/y/../../${path}`,
      (path) => `${path}. `,
      (path) => `${path}::$DATA`,
      (path) => path.replace(/[a-z]/i, '$&\u200d'),
    );

    it('returns the same decision for an equivalent path', () =>
      fc.assert(
        fc.property(known, fc.array(transform, { maxLength: 4 }), (path, transforms) => {
          const plain = formatDecision({ kind: 'write', path });
          fc.pre(plain !== 'allow');
          assert.equal(
            formatDecision({ kind: 'write', path: transforms.reduce((name, apply) => apply(name), path) }),
            plain,
          );
        }),
        settings,
      ));

    it('returns the stricter decision of source and destination for a rename', () =>
      fc.assert(
        fc.property(known, known, (from, to) => {
          const ends = [from, to].map((path) => formatDecision({ kind: 'write', path }).split(' ')[0]);
          const expected = ['deny', 'ask', 'allow'].find((verdict) => ends.includes(verdict));
          assert.equal(formatDecision({ kind: 'rename', from, to }).split(' ')[0], expected);
        }),
        settings,
      ));

    it('never throws, and denies writing whenever it denies reading', async () => {
      const part = fc.oneof(
        fc.constantFrom('/', '\\', '..', '.', ' ', ':', '.git', '.env', '~1'),
        fc.string({ unit: 'binary' }),
      );
      const policy = createTestPolicy({ deny: ['a*'] });
      await fc.assert(
        fc.property(fc.array(part), (parts) => {
          const [read, write] = ['read', 'write'].map((kind) => formatDecision({ kind, path: parts.join('') }, policy));
          assert.ok(read === 'allow' || read === write);
        }),
        settings,
      );
    });
  });
});
