import type { Language } from '../language.ts';
import { dotnetImports } from './imports.ts';
import { createDeclarationExtractor } from '../shared/dependencies.ts';
import { createMatchExtractor, createTestSubcommandPattern } from '../shared/harness.ts';
import { findSubdirectory, findToolHome } from '../shared/user-settings.ts';
import { dotnetDetector } from './projects.ts';
import { trxRunner } from './trx.ts';
import { csharpGrammar } from './grammar.ts';

const PROJECT_FILE_PATTERN = /\.[cf]sproj$/;

export const dotnet: Language = {
  name: 'dotnet',
  detectors: [dotnetDetector],
  runners: [trxRunner],
  grammar: csharpGrammar,
  harness: {
    settings: [
      { filePattern: PROJECT_FILE_PATTERN, extract: createMatchExtractor(/<(IsTestProject|VSTestTestCaseFilter)>.*/g) },
    ],
    ciCommandPattern: createTestSubcommandPattern(['dotnet']),
  },
  dependencies: {
    declarations: [{ filePattern: PROJECT_FILE_PATTERN, extract: createDeclarationExtractor(/<PackageReference .*/g) }],
    incrementalDirectories: ['obj'],
  },
  environment: {
    programs: ['dotnet'],
    variables: { DOTNET_CLI_TELEMETRY_OPTOUT: '1', DOTNET_NOLOGO: '1' },
    toolchainHomes: { DOTNET_ROOT: [] },
    homeLinks: { '.nuget/packages': 'nuget' },
    setUp({ hasFile }) {
      const userPackages = findSubdirectory(findToolHome('NUGET_PACKAGES', '.nuget/packages'));
      if (!userPackages || !hasFile('.csproj', '.fsproj', '.vbproj')) return {};
      return { readablePaths: [userPackages], getVariables: () => ({ NUGET_FALLBACK_PACKAGES: userPackages }) };
    },
  },
  imports: dotnetImports,
};
