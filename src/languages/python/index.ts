import type { Language } from '../language.ts';
import { pythonImports } from './imports.ts';
import { addsFrameworkPatch, createBlockExtractor, createMatchExtractor, extractWholeText } from '../shared/harness.ts';
import { pythonDependencies } from './dependencies.ts';
import { pythonEnvironment } from './environment.ts';
import { pythonDetector } from './projects.ts';
import { pythonRunner } from './runners.ts';
import { pythonGrammar } from './grammar.ts';

export const python: Language = {
  name: 'python',
  detectors: [pythonDetector],
  runners: [pythonRunner],
  grammar: pythonGrammar,
  harness: {
    settings: [
      {
        filePattern: /(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini)$/,
        extract: createMatchExtractor(/^\[(tool[.:])?pytest[\w.]*].*(\n(?!\[).*)*/gm),
      },
      {
        filePattern: /(^|\/)conftest\.py$/,
        extract: createBlockExtractor(
          'def pytest_(collect|ignore|runtest|pyfunc|sessionfinish|report_teststatus|pycollect)|collect_ignore',
        ),
      },
      { filePattern: /(^|\/)((site|user)customize\.py$|\.?venv\/)/, extract: extractWholeText },
      { filePattern: /(^|\/)tox\.ini$/, extract: createBlockExtractor('commands *=') },
    ],
    neutralSettingPattern:
      /^(markers|log_\w+|console_output_style) *=( *\[(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\]"'])*]|.*(\n[ \t]+.*)*)/,
    weakenings: [{ filePattern: pythonGrammar.filePattern, isWeakened: addsFrameworkPatch }],
    ciCommandPattern: /^[^#|\n]*\bpytest\b[^|\n]*$/,
    interpreters: ['python', 'python3'],
  },
  dependencies: pythonDependencies,
  getAddCommand({ hasFile, isDev }) {
    if (hasFile('uv.lock')) return `uv add --no-sync${isDev ? ' --dev' : ''}`;
    return hasFile('poetry.lock') ? `poetry add --lock${isDev ? ' --group dev' : ''}` : undefined;
  },
  environment: pythonEnvironment,
  loadErrorPattern: /ModuleNotFoundError|ImportError/,
  missingPackagePattern: /No module named '?(\w+)/,
  imports: pythonImports,
};
