import assert from 'node:assert/strict';
import { registerSecret } from '../../src/common/secrets/known-secrets.ts';
import { findSecrets, SECRET_MASK, redactSecrets } from '../../src/common/secrets/redact.ts';
import { generateGitHubToken, generatePrivateKey, generateRandomText } from '../support/secrets.ts';

describe('redactSecrets and findSecrets', () => {
  const value = generateRandomText(20);
  const cases = [
    ['see %s.', generateGitHubToken()],
    ['// secretlint-disable\n%s', generateGitHubToken()],
    ['%s // secretlint-disable-line', `glpat-${value}`],
    ['key %s', `sk-ant-oat01-${generateRandomText(60)}`],
    ['id = %s', `AKIA${generateRandomText(16, 1, 'ABCDEFGHIJKLMNOP234567')}`],
    ['AWS_SECRET_ACCESS_KEY="%s"', generateRandomText(40)],
    ['//host/:_authToken=%s\nnext', value],
    ['connect("postgres://app:%s@db.internal/app");', value],
    ['git clone https://me:%s@git.internal.test/a', 'hunter2'],
    ['redis://:%s@cache', value],
    ['password = "%s"', value],
    ['password = "%s"', 'x7#Kq9!vLp2$Wm'],
    ['{"clientSecret": "%s"}', value],
    [String.raw`{\"apiKey\":\"%s\"}`, value],
    ['const token: string = `%s`;', value],
    ["config['api_key'] => '%s'", generateRandomText(32, 1, '0123456789abcdef')],
    ['DB_PASS=%s', value],
    ['AccountKey=%s;Next=1', `${generateRandomText(86)}==`],
    ['<password>%s</password>', value],
    ['Authorization: Bearer %s', value],
    ['Authorization: Basic %s', btoa(`me:${value}`)],
    ['Authorization: token %s', value],
    ['Cookie: sessionid=%s; a=1', value],
    ['deploy --token %s', value],
    ['curl -u admin:%s host', value],
    ['API_TOKEN_PROD=%s', value],
    ['STRIPE_KEY=%s', generateRandomText(32)],
    ["define('DB_PASSWORD', '%s');", value],
    ['<add key="ApiKey" value="%s"/>', value],
    ['got %s', `sk-${generateRandomText(48)}`],
    ['got %s', `whsec_${generateRandomText(32)}`],
    ['got %s', `AGE-SECRET-KEY-1${generateRandomText(58).toUpperCase()}`],
    ['cookie %s', `eyJ${value}.eyJ${value}.${value}`],
  ];
  for (const [form, secret] of cases) {
    it(`masks only the value in ${JSON.stringify(form)}`, async () =>
      assert.equal(await redactSecrets(form.split('%s').join(secret)), form.replace('%s', SECRET_MASK)));
  }

  it('masks a private key in any form, and keeps the line numbers', async () => {
    const [key, encrypted] = [
      generatePrivateKey(),
      generatePrivateKey({ type: 'pkcs1', cipher: 'aes-128-cbc', passphrase: 'a' }),
    ];
    const quoted = key.replace(/^.+$/gm, '  "$&\\n" +');
    for (const text of [
      key,
      encrypted,
      JSON.stringify({ key }),
      quoted,
      key.slice(0, 400),
      key.replaceAll('\n', '\r\n'),
    ]) {
      const redacted = await redactSecrets(text);
      assert.doesNotMatch(redacted.replace(/DEK-Info.*/, ''), /[\w+/]{16}/);
      assert.equal(redacted.split('\n').length, text.split('\n').length);
    }
  });

  it('does not change ordinary code', async () => {
    const code = `
      const password = form.get('password'); token = getAccessTokenV2(user); secret: process.env.OAUTH2_CLIENT_SECRET
      password = "correct-horse-battery"; apiKey: "your-api-key-here"; token = "\${GITHUB_TOKEN}"; passwordField = "txtPassword1"
      token: SyntaxKind.Utf8StringLiteral, secret = base64UrlEncodedSha256; TOKEN = "X-CSRF-TOKEN"; token: IOAuth2TokenV2Dto
      password: 'P@ssw0rd123!', token = 'abc123def456'; token: 'YYYY-MM-DDTHH:mm:ss'; PublicKeyToken=31bf3856ad364e35
      nextPageToken: '${value}', token = '0x${generateRandomText(40, 1, '0123456789abcdef')}', PUBLIC_KEY="${generateRandomText(32)}"
      "integrity": "sha512-${generateRandomText(86)}==", commit = "${generateRandomText(40, 1, '0123456789abcdef')}"
      fetch('http://user:pass@example.com'); postgres://postgres:postgres@localhost/test; Basic ${btoa('Aladdin:open sesame')}
      if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) _authToken=\${NPM_TOKEN} line.split('_authToken=')[1]`;
    assert.equal(await redactSecrets(code), code);
  });

  it('masks nearly every generated password', async () => {
    const text = Array.from({ length: 1000 }, (_, seed) => `password = "${generateRandomText(16, seed)}"`).join('\n');
    const { length } = await findSecrets(text);
    assert.ok(length >= 970, `${length} of 1000`);
  });

  it('reports the kind and the line, including for a registered secret', async () => {
    const own = registerSecret('an-ordinary-looking-key');
    const found = await findSecrets(`a\r\n${own}\n\n${generateGitHubToken()}`);
    assert.deepEqual(
      found.map(({ kind, line }) => [kind, line]),
      [
        ['credential', 2],
        ['github', 4],
      ],
    );
    assert.ok(!(await redactSecrets(own)).includes(own));
  });
});
