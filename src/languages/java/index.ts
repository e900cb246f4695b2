import type { Language } from '../language.ts';
import { javaImports } from './imports.ts';
import { createDeclarationExtractor } from '../shared/dependencies.ts';
import { createBlockExtractor, createMatchExtractor, createTestSubcommandPattern } from '../shared/harness.ts';
import { javaEnvironment } from './environment.ts';
import { gradleDetector } from './gradle.ts';
import { junitRunner } from './junit.ts';
import { mavenDetector } from './maven.ts';
import { javaGrammar } from './grammar.ts';

const POM_PATTERN = /(^|\/)pom\.xml$/;
const GRADLE_SCRIPT_PATTERN = /\.gradle(\.kts)?$/;

const extractSurefirePlugins = createMatchExtractor(/surefire-plugin<[^]*?<\/plugin>/g);
const extractConfiguration = createMatchExtractor(/<configuration>[^]*<\/configuration>/);

/** Java and Kotlin. */
export const java: Language = {
  name: 'java',
  detectors: [mavenDetector, gradleDetector],
  runners: [junitRunner],
  grammar: javaGrammar,
  harness: {
    settings: [
      { filePattern: /(^|\/)\.mvn\/maven\.config$/, extract: createMatchExtractor(/\S*test\S*/gi) },
      {
        filePattern: POM_PATTERN,
        extract: createMatchExtractor(/<(skipTests|maven\.test\.\w+|testSourceDirectory|testFailureIgnore)>.*/g),
      },
      { filePattern: POM_PATTERN, extract: (text) => extractConfiguration(extractSurefirePlugins(text)) },
      {
        filePattern: GRADLE_SCRIPT_PATTERN,
        extract: createBlockExtractor(String.raw`test[ .{]|tasks\.(test|.*\bTest\b|named.*test)`),
      },
    ],
    ciCommandPattern: createTestSubcommandPattern(['mvn', 'gradle', 'gradlew']),
  },
  dependencies: {
    declarations: [
      { filePattern: POM_PATTERN, extract: createDeclarationExtractor(/<dependency>[^]*?<\/dependency>/g) },
      { filePattern: GRADLE_SCRIPT_PATTERN, extract: createDeclarationExtractor(/['"][\w.-]+:[\w.-]+:.+?['"]/g) },
    ],
    incrementalDirectories: ['target', '.gradle'],
  },
  environment: javaEnvironment,
  loadErrorPattern: /COMPILATION ERROR/,
  missingPackagePattern:
    /artifact [\w.-]+:([\w.-]+):\S+ has not been downloaded|No cached version of [\w.-]+:([\w.-]+)/,
  imports: javaImports,
};
