import fs from 'node:fs';
import path from 'node:path';
import { tryRealPath } from '../../common/files/paths.ts';
import { type RelocationContext, type Relocator, toByteString } from '../shared/dependencies.ts';

const PATH_FILE_PATTERN = /site-packages\/[^/]+\.(pth|egg-link)$/;
const EDITABLE_INSTALL_PATTERN = /site-packages\/(_[^/]*\.py|[^/]+\/direct_url\.json)$|^pyvenv\.cfg$/;

/** The shebang of a console script, or the three lines that installers write for a long path or one with spaces. */
const SHEBANG_PATTERN =
  /^#!(?:\/bin\/sh\n'''exec' ["']?([^\n]*\/python[^\s/"']*)["']? "\$0" "\$@"\n' '''|(\/\S+\/python[^\s/]*)(?=\n))/;
/** The interpreter path that pip embeds in a Windows launcher. */
const LAUNCHER_SHEBANG_PATTERN = /#!"?([^\0\r\n"]+\.exe)"?(?=[\r\n]+PK)/;

const toDoubleQuoted = (text: string) => `"${text.replace(/["$`\\]/g, '\\$&')}"`;

export const isVirtualenv = (directory: string): boolean => fs.existsSync(path.join(directory, 'pyvenv.cfg'));

function rewriteProgram(name: string, text: string, { targetDirectory, replacePaths }: RelocationContext): string {
  // Regenerated, because users add their tokens to this script.
  if (name === 'bin/activate') {
    return toByteString(
      `export VIRTUAL_ENV=${toDoubleQuoted(targetDirectory)}\nexport PATH="$VIRTUAL_ENV/bin:$PATH"\ndeactivate() { :; }\n`,
    );
  }
  // pip's Windows launchers are the only binaries that tolerate a path of another length.
  if (text.includes('\0'))
    return text.replace(LAUNCHER_SHEBANG_PATTERN, (_, interpreter: string) => `#!"${replacePaths(interpreter)}"`);
  const [shebang, wrappedInterpreter, directInterpreter] = SHEBANG_PATTERN.exec(text) ?? [];
  if (!shebang || !(wrappedInterpreter ?? directInterpreter)?.startsWith('/')) return replacePaths(text);
  // The stage's path may contain spaces, which a plain shebang cannot.
  const interpreter = toByteString(toDoubleQuoted(path.join(targetDirectory, 'bin', 'python')));
  return `#!/bin/sh\n'''exec' ${interpreter} "$0" "$@"\n' '''${replacePaths(text.slice(shebang.length))}`;
}

/** Reports the base interpreter and the import paths that are outside the repository. */
function reportExternalPaths(name: string, text: string, { isRelocated, onExternalPath }: RelocationContext): void {
  if (name === 'pyvenv.cfg') {
    const interpreterDirectory = /^home *= *(.+?)\r?$/m.exec(text)?.[1];
    if (interpreterDirectory && !isRelocated(interpreterDirectory)) onExternalPath(interpreterDirectory);
  } else if (PATH_FILE_PATTERN.test(name)) {
    for (const line of text.split(/\r?\n/)) {
      if (path.isAbsolute(line) && !isRelocated(tryRealPath(line) ?? line)) onExternalPath(line);
    }
  }
}

export const createVirtualenvRelocator = (context: RelocationContext): Relocator => ({
  containsPaths: (name) => PATH_FILE_PATTERN.test(name) || EDITABLE_INSTALL_PATTERN.test(name),
  rewriteFile(name, content, isProgram) {
    const text = content.toString('latin1');
    if (isProgram) return rewriteProgram(name, text, context);
    reportExternalPaths(name, content.toString(), context);
    return context.replacePaths(text);
  },
  handleExternalLink(name, realPath) {
    if (name.startsWith('bin/python')) context.onExternalPath(path.dirname(realPath));
  },
});
