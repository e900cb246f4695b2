// The first thing that runs in a fresh clone, so it imports nothing from npm.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import path from 'node:path';

const { name, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
if (Object.keys(devDependencies).some((each) => !existsSync(`node_modules/${each}/package.json`))) {
  // Under `npm install --global`, npm hands that flag down to this command too.
  execSync('npm ci --global=false --location=project --include=dev --no-audit --no-fund', { stdio: 'inherit' });
}

// To install a git URL globally, npm links its temporary clone into place, unpacks through that link and then deletes
// the clone. With a directory in place of the link, the package stays.
if (process.env._PACOTE_NO_PREPARE_) {
  const installed = path.join(execSync('npm root --global', { encoding: 'utf8' }).trim(), name);
  if (existsSync(installed) && realpathSync(installed) === process.cwd()) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
