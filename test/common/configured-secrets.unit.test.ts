import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { registerConfiguredSecrets } from '../../src/common/secrets/configured-secrets.ts';
import { findConfiguredValues, isConfigurationPath } from '../../src/common/secrets/configured-values.ts';
import { redactSecrets } from '../../src/common/secrets/redact.ts';

const FORMATS = [
  ['config/database.yml', 'production:\n  username: shop\n  password: VALUE # rotated yearly\n'],
  ['a.yaml', "db: { user: shop, password: 'VALUE' }\n"],
  ['compose.yaml', 'environment:\n  - "DB_PASSWORD=VALUE"\n'],
  ['compose.yaml', 'environment:\n  DB_PASSWORD: ${DB_PASSWORD:-VALUE}\n'],
  ['a.yml', 'url: postgres://shop:VALUE@db/shop\n'],
  ['a.yml', 'signingKey: |\n  VALUE\nname: shop\n'],
  ['pod.yaml', 'env:\n  - name: SMTP_PASS\n    value: VALUE\n'],
  ['k8s.yaml', 'kind: ConfigMap\ndata:\n  user: shop\n---\nstringData:\n  anything: VALUE\nkind: Secret\n'],
  ['k8s.yaml', 'kind: Secret\nstringData:\n  app.conf: |\n    VALUE\n'],
  ['appsettings.json', '{"user":"shop","clientSecret":"VALUE"}'],
  ['appsettings.json', '{\n  "Default": "Server=db;User Id=shop;Password=VALUE;"\n}'],
  ['a.toml', '[db]\r\npassword = "VALUE"\r\n'],
  ['application.properties', 'spring.datasource.password=VALUE\n'],
  ['pom.xml', '<server><id>shop</id><password>VALUE</password></server>'],
  ['web.config', '<add key="ApiKey" value="VALUE" />'],
  ['.env.test', 'PORT=3000\nexport PARTNER_ID=VALUE\n'],
];

describe('redactSecrets with configuration files', () => {
  for (const [index, [path, template]] of FORMATS.entries()) {
    it(`masks a value by its key in ${path}: ${JSON.stringify(template)}`, async () => {
      assert.ok(isConfigurationPath(path));
      for (const value of [`plum${String.fromCharCode(97 + index)}`, `Summer${index}!Shop`]) {
        const text = template.replace('VALUE', value);
        registerConfiguredSecrets(path, text);
        assert.equal(await redactSecrets(text), template.replace('VALUE', '[secret hidden]'));
      }
    });
  }

  it('finds any password with symbols', async () => {
    const password = fc.stringMatching(/^[a-z][A-Za-z0-9!#$%&()*+,./:;<=>?@^_~-]{7,30}$/);
    const property = fc.property(password, (value) => {
      assert.ok(findConfiguredValues('a.yml', `password: ${value}\n`).some((found) => found.value === value));
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('masks a distinctive value anywhere, and a plain word only after its key', async () => {
    registerConfiguredSecrets('a.yml', 'password: walrus\ntoken: tall-green-giraffe\n');
    assert.equal(
      await redactSecrets('a walrus saw tall-green-giraffe\na.yml:1:password: walrus\n{ password: "walrus" }'),
      'a walrus saw [secret hidden]\na.yml:1:password: [secret hidden]\n{ password: "[secret hidden]" }',
    );
  });

  it('masks a value in a diff of an unregistered version', async () => {
    const diff = '--- a/db.yml\n+++ b/db.yml\n@@ -1 +1 @@\n-password: otter\n+password: ${PASSWORD}\n';
    assert.equal(await redactSecrets(diff), diff.replace('otter', '[secret hidden]'));
  });

  it('leaves references, keywords, versions and translations alone', () => {
    const text = `password: <%= ENV["DB_PASSWORD"] %>\ntoken: \${{ secrets.TOKEN }}\nid-token: write\npassword:\nsecret: null
existingSecret: shop\nmax_tokens: 100\nbypass: strict\n"csrf-token": "^1.2.0",\n"password": {\napi_key: $API_KEY\n`;
    assert.deepEqual(findConfiguredValues('a.yml', text), []);
    assert.deepEqual(findConfiguredValues('.env.test', 'NODE_ENV=test\nURL=http://localhost:3000\n'), []);
    assert.ok(!['locales/de.json', '.env.example', 'package-lock.json', 'src/password.ts'].some(isConfigurationPath));
  });
});
