import type { Language } from '../language.ts';
import { goImports } from './imports.ts';
import { createDeclarationExtractor } from '../shared/dependencies.ts';
import { createBlockExtractor, createTestSubcommandPattern } from '../shared/harness.ts';
import { goEnvironment } from './environment.ts';
import { goDetector } from './projects.ts';
import { goRunner } from './runner.ts';
import { goGrammar } from './grammar.ts';

const extractTestMain = createBlockExtractor(String.raw`func TestMain\(`);

/** Returns the source of a `TestMain` that does not run the tests or discards their result, and otherwise ''. */
function extractSuppressingTestMain(text: string): string {
  const testMain = extractTestMain(text);
  return /\.Run\(\)|\(m[,)]/.test(testMain) && !/^\tos\.Exit\(0\)/m.test(testMain) ? '' : testMain;
}

export const go: Language = {
  name: 'go',
  detectors: [goDetector],
  runners: [goRunner],
  grammar: goGrammar,
  harness: {
    settings: [{ filePattern: /_test\.go$/, extract: extractSuppressingTestMain }],
    ciCommandPattern: createTestSubcommandPattern(['go']),
  },
  dependencies: {
    declarations: [{ filePattern: /(^|\/)go\.mod$/, extract: createDeclarationExtractor(/\S+ v\d\S*/g) }],
    incrementalDirectories: ['vendor'],
  },
  getAddCommand: () => 'go get',
  environment: goEnvironment,
  loadErrorPattern: /\[build failed]/,
  missingPackagePattern: /(?:provides package|providing package|go: downloading) (\S+)/,
  imports: goImports,
};
