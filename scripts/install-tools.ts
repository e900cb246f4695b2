// What `npm test` needs beyond npm's packages.
import { installTestEditor, findChromium, hasDesktop } from './editors.ts';
import { installSystemPackages, RUN_PACKAGES } from './system-packages.ts';

const isDesktop = 'desktop' in (await installTestEditor());
installSystemPackages({
  ...RUN_PACKAGES,
  'git-lfs': 'git-lfs',
  'openssh-client': 'ssh-keygen',
  python3: 'python3',
  cmake: 'cmake',
  phpunit: 'phpunit',
  'ruby-rspec': 'rspec',
  postgresql: 'pg_createcluster',
  'redis-server': 'redis-server',
  // On a bare server, Chromium also brings the libraries that desktop VS Code needs.
  ...(!(isDesktop && hasDesktop) && !findChromium() && { chromium: 'chromium' }),
  ...(isDesktop && !hasDesktop && { xvfb: 'xvfb-run', xauth: 'xauth' }),
});
