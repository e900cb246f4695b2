// The real hook managers, installed into .cache the first time.
import path from 'node:path';
import { installOnce } from '../support/install.ts';

export const installHusky = () =>
  path.join(
    installOnce('husky', [['npm', 'install', '--prefix=.', '--ignore-scripts', 'husky@9.1.7', 'lint-staged@16.3.4']]),
    'node_modules',
  );

export const installPreCommit = () =>
  installOnce('pre-commit', [
    ['python3', '-m', 'venv', '.'],
    ['bin/pip', 'install', 'pre-commit>=4,<5'],
  ]);
