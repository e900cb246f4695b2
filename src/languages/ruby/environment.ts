import path from 'node:path';
import { findInHome, listDirectoryEntries } from '../../common/files/paths.ts';
import { createDeclarationExtractor, type DependencyRules, listManifestSiblings } from '../shared/dependencies.ts';
import type { LanguageEnvironment } from '../shared/environment.ts';
import { findSubdirectory } from '../shared/user-settings.ts';

const VENDORED_GEMS_DIRECTORY = 'vendor/bundle';
/** The lock file of a library, and compiled extensions. */
const GENERATED_FILE_PATTERN = /(^|\/)(Gemfile\.lock|lib\/.*\.(so|bundle))$/;

/** Returns the directories of `gem install --user-install`. Their parent `~/.gem` also holds credentials. */
function findUserGemDirectories(): string[] {
  const parent = findInHome('.gem/ruby', '.local/share/gem/ruby');
  return parent ? listDirectoryEntries(parent).map(({ name }) => path.join(parent, name)) : [];
}

export const rubyDependencies: DependencyRules = {
  declarations: [
    {
      filePattern: /(^|\/)Gemfile$|\.gemspec$/,
      extract: createDeclarationExtractor(/(?<=^[ \t]*gem\b|\.add_\w*dependency\b).+/gm),
    },
  ],
  findInstallDirectories: (files) => listManifestSiblings(files, 'Gemfile', VENDORED_GEMS_DIRECTORY),
  getGeneratedFilePattern: (files) =>
    files.some((file) => file.endsWith('Gemfile')) ? GENERATED_FILE_PATTERN : undefined,
};

export const rubyEnvironment: LanguageEnvironment = {
  programs: ['ruby'],
  inheritedVariablePattern: /RBENV_VERSION|GEM_PATH/,
  toolchainHomes: { RBENV_ROOT: ['.rbenv'], GEM_HOME: [] },
  homeLinks: { '.gem': 'gem' },
  setUp({ hasFile, checkoutRoot }) {
    if (!hasFile('Gemfile', '.gemspec', 'Rakefile')) return {};
    const userDirectories = findUserGemDirectories();
    const hasVendoredGems = !!findSubdirectory(checkoutRoot, VENDORED_GEMS_DIRECTORY);
    return {
      // Debian's `gem install` writes outside the system directories.
      readablePaths: [...userDirectories, findSubdirectory('/var/lib/gems')],
      getVariables: ({ GEM_PATH }) => ({
        // A trailing delimiter appends the default directories.
        ...(userDirectories.length && { GEM_PATH: [...userDirectories, GEM_PATH ?? ''].join(path.delimiter) }),
        ...(hasVendoredGems && { BUNDLE_PATH: VENDORED_GEMS_DIRECTORY }),
      }),
    };
  },
};
