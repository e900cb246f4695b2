import { isLikelyTestPath, removeTestAffix } from '../common/test-paths.ts';
import {
  createFileNamePattern,
  getBaseName,
  SOURCE_EXTENSION_PATTERN,
  createDirectoryPattern,
} from '../guard/paths.ts';

/** The purpose of a file, inferred from its path. The values are stored in the cache. */
export const FileKind = { source: 0, test: 1, document: 2, auxiliary: 3, data: 4, opaque: 5 } as const;
export type FileKind = (typeof FileKind)[keyof typeof FileKind];

const joinAlternatives = (alternatives: string): string => `(?:${alternatives.trim().split(/\s+/).join('|')})`;
const createExtensionPattern = (alternatives: string): RegExp =>
  new RegExp(`\\.${joinAlternatives(alternatives)}$`, 'i');
const createDirectoryNamePattern = (alternatives: string): RegExp =>
  new RegExp(createDirectoryPattern(joinAlternatives(alternatives)), 'i');

/** Media, archives, translations and generated files, of which only the path is indexed. */
const OPAQUE_EXTENSION_PATTERN =
  createExtensionPattern(`png jpe?g gif webp avif bmp ico icns tiff? svgz? eps ps pdf psd graffle mp[34] wav ogg webm mov
  woff2? [ot]tf eot afm zip gz tgz bz2 xz 7z tar jar war whl egg class pyc exe dll so dylib a o wasm bin dat db sqlite3?
  npy npz pkl fits parquet csv tsv po pot mo xlf xliff map snap lock sum min\\.js min\\.css`);
const LOCK_FILE_PATTERN = createFileNamePattern('(?:package-lock\\.json|npm-shrinkwrap\\.json|pnpm-lock\\.yaml)');
const DOCUMENT_EXTENSION_PATTERN = createExtensionPattern(
  'md mdx markdown rst txt adoc asciidoc rdoc tex pod org man [1-9]',
);
const EXTRA_SOURCE_EXTENSION_PATTERN =
  createExtensionPattern(`pyx pxd pxi tp cxx hh hxx inl ipp tcc cu y l jq rake jl nim cr elm erl hrl mli fsx pas f f90
  sol v sv vhdl? sql tcl vim el lisp rkt scm coffee sass styl razor cshtml gd nix`);
/** Code outside the product: vendored or generated code, examples and benchmarks. */
const VENDORED_DIRECTORY_PATTERN = createDirectoryNamePattern(
  `vendor vendored _vendor third[-_]?party node_modules extern cextern dist generated`,
);
const AUXILIARY_ROOT_PATTERN =
  /^(?:[^/]+\/)?(?:docs?|examples?|samples?|demos?|tutorials?|galleries|\w*bench(?:es|marks?)?|deps|website|\.[^/]+)\//i;
const TOOLING_PATTERN = /^(?:scripts?|tools|ci|build_tools|release)\/|^[^/]+\.conf(?:ig)?\.\w+$|[._](?:pb|pb2|g)\.\w+$/;

export function classifyFile(path: string): FileKind {
  if (OPAQUE_EXTENSION_PATTERN.test(path) || LOCK_FILE_PATTERN.test(path)) return FileKind.opaque;
  if (isLikelyTestPath(path)) return FileKind.test;
  if (path.endsWith('.ipynb')) return FileKind.auxiliary;
  if (DOCUMENT_EXTENSION_PATTERN.test(path)) return FileKind.document;
  if (!SOURCE_EXTENSION_PATTERN.test(path.toLowerCase()) && !EXTRA_SOURCE_EXTENSION_PATTERN.test(path))
    return FileKind.data;
  return VENDORED_DIRECTORY_PATTERN.test(path) || AUXILIARY_ROOT_PATTERN.test(path) || TOOLING_PATTERN.test(path)
    ? FileKind.auxiliary
    : FileKind.source;
}

/** Returns a predicate for the indices of source files. If `kinds` has none, it accepts every file. */
export function createSourcePredicate(kinds: Uint8Array): (file: number) => boolean {
  return kinds.includes(FileKind.source) ? (file) => kinds[file] === FileKind.source : () => true;
}

/** Returns the file name without its extension and test affixes. For an index file, returns the directory name. */
export function getFileStem(path: string): string {
  const stem = removeTestAffix(getBaseName(path).replace(/\.\w+$/, ''));
  return /^(?:|__init__|index|mod)$/.test(stem) ? (path.split('/').at(-2) ?? stem) : stem;
}

const SAMPLE_BYTES = 8000;
const MAX_MEAN_LINE_LENGTH = 500;

/** False for binary and minified content, whose terms are noise. */
export function isReadableText(content: Buffer): boolean {
  if (content.subarray(0, SAMPLE_BYTES).includes(0)) return false;
  if (content.length < SAMPLE_BYTES) return true;
  let offset = 0;
  for (let lines = content.length / MAX_MEAN_LINE_LENGTH; lines > 0; lines--) {
    offset = content.indexOf(10, offset) + 1;
    if (offset === 0) return false;
  }
  return true;
}
