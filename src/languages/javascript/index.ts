import path from 'node:path';
import type { Language } from '../language.ts';
import { javascriptImports } from './imports.ts';
import type { Project } from '../project.ts';
import { listManifestSiblings } from '../shared/dependencies.ts';
import {
  addsFrameworkPatch,
  createBlockExtractor,
  createMatchExtractor,
  createTestSubcommandPattern,
  extractWholeText,
} from '../shared/harness.ts';
import { javascriptEnvironment } from './environment.ts';
import { getNodeAddCommand } from './install.ts';
import { parsePackageJson } from './package-json.ts';
import { nodeDetector } from './projects.ts';
import { bunRunner } from './runners/bun.ts';
import { jestRunner } from './runners/jest.ts';
import { preloadRunner } from './runners/preload.ts';
import { addSourceFileMapping } from './runners/source-files.ts';
import { tapRunner } from './runners/tap.ts';
import { javascriptGrammar } from './grammar.ts';

const PACKAGE_JSON_PATTERN = /(^|\/)package\.json$/;

function extractRunnerSettings(text: string): string {
  const { jest, mocha, ava, nyc, c8, tap } = parsePackageJson(text);
  return JSON.stringify({ jest, mocha, ava, nyc, c8, tap });
}

/** Returns the text of the scripts, because a suffix such as `; exit 0` produces no step. */
function extractTestScripts(project: Project, text: string): string {
  const names = project.steps.filter((step) => step.kind === 'test').map((step) => step.env?.npm_lifecycle_event);
  if (names.includes(undefined)) return '';
  const { scripts } = parsePackageJson(text);
  return JSON.stringify(['pretest', 'test', 'posttest', ...names].map((name) => scripts?.[name ?? '']));
}

function extractDependencies(text: string): string[] {
  const { dependencies, devDependencies } = parsePackageJson(text);
  return Object.entries({ ...dependencies, ...devDependencies }).map((entry) => entry.join(' '));
}

/** JavaScript and TypeScript. */
export const javascript: Language = {
  name: 'javascript',
  detectors: [nodeDetector],
  runners: [preloadRunner, jestRunner, tapRunner, bunRunner].map(addSourceFileMapping),
  grammar: javascriptGrammar,
  harness: {
    settings: [
      { filePattern: PACKAGE_JSON_PATTERN, extract: extractRunnerSettings },
      { filePattern: /(^|\/)vite\.config\.\w+$/, extract: createBlockExtractor('test:') },
      {
        filePattern: /(^|\/)(Gruntfile|gulpfile)\.\w+$/i,
        extract: createBlockExtractor(String.raw`(mocha\w*|karma|jest): |.*[tT]ask\(['"]test`),
      },
      {
        filePattern: /(^|\/)\.npmrc$/,
        extract: createMatchExtractor(/^(script-shell|ignore-scripts|node-options)\b.*/gm),
      },
      { filePattern: /(^|\/)node_modules\/(\.bin|mocha|jest[\w-]*|vitest)\//, extract: extractWholeText },
    ],
    weakenings: [{ filePattern: javascriptGrammar.filePattern, isWeakened: addsFrameworkPatch }],
    ciCommandPattern: createTestSubcommandPattern(['npm', 'yarn', 'pnpm']),
    interpreters: ['node'],
    scriptManifest: { name: 'package.json', extractTestScripts },
  },
  dependencies: {
    declarations: [{ filePattern: PACKAGE_JSON_PATTERN, extract: extractDependencies }],
    findInstallDirectories: (files) => ['node_modules', ...listManifestSiblings(files, 'package.json', 'node_modules')],
    findProgramDirectories: () => ['node_modules/.bin'],
    uncopiedFilePattern: /^(\.vite(-temp)?|\.npmrc)$/,
    listInstallMarkers: (projectDirectory) =>
      ['.', '.package-lock.json', '.modules.yaml'].map((name) => path.join(projectDirectory, 'node_modules', name)),
    incrementalDirectories: ['node_modules'],
  },
  getAddCommand: getNodeAddCommand,
  environment: javascriptEnvironment,
  loadErrorPattern:
    /Cannot find (module|package)|ERR_MODULE_NOT_FOUND|does not provide an export named|Failed to (resolve|load) (import|url)|error TS\d+/,
  missingPackagePattern: /Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)['/]/,
  imports: javascriptImports,
};
