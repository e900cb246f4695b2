import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { createManifest, FIX_FILES, openProver, SAMPLE_FILES } from '../proof/support.ts';
import { openShell, requireSandbox, withVariables } from '../sandbox/shell-fixture.ts';
import { createTempDirectory } from '../support/environment.ts';
import { createRepository, writeFiles } from '../support/repository.ts';

/** Creates a home directory with `files`, and with a program that prints its path at each of `programs`. */
function createHome(programs, files = {}) {
  const home = createTempDirectory('home');
  writeFiles(home, { ...files, ...Object.fromEntries(programs.map((file) => [file, `#!/bin/sh\necho ${file}\n`])) });
  for (const file of programs) fs.chmodSync(path.join(home, file), 0o755);
  return home;
}

describe('the stage as a faithful checkout', () => {
  requireSandbox();

  it('uses the versions that the repository and the user have pinned', async () => {
    const root = createRepository({ '.nvmrc': 'lts/jod\n', 'legacy/.tool-versions': 'nodejs 18.1.0 # old\r\n' });
    const programs = [
      '.nvm/versions/node/v22.10.0/bin/node',
      '.asdf/installs/nodejs/18.1.0/bin/node',
      '.local/share/mise/installs/deno/2.1.0/bin/deno',
    ];
    const home = createHome([...programs, '.nvm/versions/node/v22.9.0/bin/node'], {
      '.nvm/alias/lts/jod': '22\n',
      '.config/mise/config.toml': '[tools]\ndeno = "2"\n',
      '.rustup/settings.toml': `[overrides]\n${JSON.stringify(root)} = "nightly"\n`,
    });
    const variables = { HOME: home, NVM_DIR: `${home}/.nvm`, RUSTUP_HOME: `${home}/.rustup` };
    await withVariables(variables, async () => {
      const { ok } = await openShell(root);
      assert.equal(await ok('node'), programs[0]);
      assert.equal(
        await ok('node; deno; echo $RUSTUP_TOOLCHAIN', { cwd: 'legacy' }),
        `${programs[1]}\n${programs[2]}\nnightly`,
      );
    });
  });

  it('names a pinned version that is not installed', async () => {
    const listMissingTools = async (version) =>
      (await openShell(createRepository({ '.nvmrc': version }))).application.missingTools;
    assert.match(
      (await listMissingTools('v4.0.1'))[0],
      /^\.nvmrc pins node v4\.0\.1, which is not installed, so the tests run on \d+/,
    );
    assert.deepEqual(await listMissingTools(process.version), []);
  });

  it('generates what an install would, from the code of each side', async () => {
    const postinstall = 'husky && cp template.js lib.js && node -e "process.exit(1)"';
    const { 'lib.js': buggySource, ...files } = SAMPLE_FILES;
    const { expectVerdict } = await openProver({
      ...files,
      'package.json': createManifest('node --test', { scripts: { postinstall } }),
      '.gitignore': 'lib.js\n',
      'template.js': buggySource,
    });
    await expectVerdict(
      { 'template.js': FIX_FILES['lib.js'], 'test/lib.test.js': FIX_FILES['test/lib.test.js'] },
      'proven',
    );
  });

  it('has a git directory that JGit opens', async function () {
    const classPath = ['org.eclipse.jgit', 'slf4j-api', 'javaewah'].map((name) => `/usr/share/java/${name}.jar`);
    // Debian's package libjgit-java provides them.
    if (!fs.existsSync(classPath[0])) this.skip();
    const program = `public class Main { public static void main(String[] args) throws Exception {
      var builder = new org.eclipse.jgit.storage.file.FileRepositoryBuilder().setGitDir(new java.io.File(args[0]));
      var git = new org.eclipse.jgit.api.Git(builder.build());
      System.out.println(git.status().call().getModified() + git.log().call().iterator().next().getShortMessage());
    } }`;
    const { ok } = await openShell(createRepository({ 'Main.java': program, 'a.txt': 'a', '.env': 'A=b' }));
    const command = `echo b > a.txt; java -cp ${classPath.join(':')} Main.java "$(git rev-parse --git-dir)"`;
    assert.equal(await ok(command), '[a.txt]Start');
  });
});
