import type { Language } from '../language.ts';
import { cmakeBuildDirectories } from './build-directory.ts';
import { ctestRunner } from './ctest.ts';
import { BUILD_DIRECTORY, cmakeDetector } from './projects.ts';
import { cGrammar } from './grammar.ts';
import { cImports } from './imports.ts';

/** C and C++. A project without CMake is detected by its Makefile. */
export const c: Language = {
  name: 'c',
  detectors: [cmakeDetector],
  runners: [ctestRunner],
  grammar: cGrammar,
  dependencies: { buildDirectories: cmakeBuildDirectories, incrementalDirectories: [BUILD_DIRECTORY] },
  environment: {
    programs: ['cc', 'cmake'],
    // CMake 4 refuses a project whose minimum version is older.
    variables: { CMAKE_POLICY_VERSION_MINIMUM: '3.5' },
    inheritedVariablePattern:
      /CC|CXX|(C|CXX|CPP|LD)FLAGS|CPATH|(LD_)?LIBRARY_PATH|PKG_CONFIG_PATH|SDKROOT|DEVELOPER_DIR|NIX_(CC|[A-Z]+FLAGS[A-Z_]*)|INCLUDE|LIB|LIBPATH/,
  },
  loadErrorPattern: /undefined reference to|\.(c|cc|cpp|h):\d+:\d+: (fatal )?error/,
  imports: cImports,
};
