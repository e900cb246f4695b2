import type { ProjectStep } from '../project.ts';

export const NATIVE_SOURCE_PATTERN = /\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|m|mm|cu|rs|pyx|pxd|pxi|f|f90)(\.in|\.tp)?$/i;

const BUILD_SCRIPT_PATTERN =
  /(^|\/)(setup\.py|CMakeLists\.txt|meson\.build|Cargo\.(toml|lock)|binding\.gyp|extconf\.rb)$/;
const EXTENSION_FILE_PATTERN = /\.(so|pyd|node|bundle|dylib)$/;

/** Returns the step that compiles native extensions. If `writesAmongSources`, its output can be saved and restored. */
export const createExtensionStep = (command: string, writesAmongSources: boolean): ProjectStep => ({
  kind: 'build',
  command,
  prepares: true,
  once: true,
  inputPattern: new RegExp(`${NATIVE_SOURCE_PATTERN.source}|${BUILD_SCRIPT_PATTERN.source}`, 'i'),
  outputPattern: writesAmongSources ? EXTENSION_FILE_PATTERN : undefined,
});
