import { findInHome } from '../../common/files/paths.ts';
import type { LanguageEnvironment } from '../shared/environment.ts';
import { filterTomlKeys, findSubdirectory, readSettingsFile } from '../shared/user-settings.ts';

export const rustEnvironment: LanguageEnvironment = {
  programs: ['cargo', 'rustc'],
  inheritedVariablePattern: /RUSTUP_TOOLCHAIN|RUSTUP_AUTO_INSTALL|RUSTFLAGS/,
  fileVariablePattern: /CARGO_HTTP_CAINFO/,
  offlineVariables: { CARGO_NET_OFFLINE: 'true' },
  toolchainHomes: { RUSTUP_HOME: ['.rustup'] },
  caches: ['cargo'],
  setUp({ hasFile, getCachePath, checkoutRoot }) {
    const getVariables = () => ({ CARGO_HOME: getCachePath('cargo') });
    if (!hasFile('Cargo.toml')) return { getVariables };
    const userCargoHome = process.env.CARGO_HOME ?? findInHome('.cargo');
    const userConfig = readSettingsFile(findSubdirectory(userCargoHome, 'config.toml'));
    const createSeed = (subdirectory: string, linkDepth: number) => ({
      source: findSubdirectory(userCargoHome, subdirectory),
      target: `cargo/${subdirectory}`,
      linkDepth,
      immutableFilePattern: /\.crate$/,
    });
    const hasUserOutput = !!findSubdirectory(checkoutRoot, 'target/debug');
    return {
      readablePaths: hasUserOutput ? [findSubdirectory(userCargoHome, 'registry/src')] : [],
      seeds: [createSeed('registry/index', Infinity), createSeed('registry/cache', 2)],
      cacheFiles: { 'cargo/config.toml': filterTomlKeys(userConfig, ['source', 'registries', 'http']) },
      getVariables: () => ({ ...getVariables(), ...(hasUserOutput && { FIXPROOF_CARGO_HOME: userCargoHome ?? '' }) }),
    };
  },
};
