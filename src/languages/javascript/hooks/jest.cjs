// Jest and Vitest write the same JSON report. Their arguments are rewritten in their own process, past any wrapper.
'use strict';
const path = require('path');
const { claimProcess, createReportPath, escapeRegExp, getStem } = require('./report.cjs');
const { replaceArguments, scriptPath, selection, titlePattern } = require('./report.cjs');

const JEST_PATH_PATTERN = /\/(\.bin\/jest|jest(-cli)?\/bin\/jest\.js|react-scripts\/scripts\/test\.js)$/;
const VITEST_PATH_PATTERN = /\/(\.bin\/vitest|vitest\/vitest\.mjs)$/;
/** Options that stop early, watch, update snapshots, or duplicate one that is added here. */
const REMOVED_OPTION_PATTERN =
  /(?<![^\0])(--bail|-b|--watch|--watchAll|-u|--update|--updateSnapshot|--json|--run)(=[^\0]*|\0\d+)?(?![^\0])/g;
const OUTPUT_OPTION_PATTERN = /(?<![^\0])--outputFile(\.json)?[=\0][^\0]*/g;

const hasOption = (option) => process.argv.some((argument) => argument.split('=')[0] === option);

/** Vitest runs source files, so it is given their paths. A stem such as `index.test` would match many files. */
const listPathFilters = () =>
  (selection ? selection.files : []).map((file) => {
    const relativePath = path.relative(process.cwd(), path.join(selection.root, file)).replace(/\\/g, '/');
    return relativePath.startsWith('..') ? getStem(file) : relativePath;
  });

module.exports = function installJestHook() {
  const isJest = JEST_PATH_PATTERN.test(scriptPath);
  if (!isJest && !VITEST_PATH_PATTERN.test(scriptPath)) return;
  claimProcess();
  const reportPath = createReportPath('.jest');
  const stems = selection ? selection.files.map(getStem) : [];
  const filters = [];
  if (titlePattern && !hasOption('-t') && !hasOption('--testNamePattern'))
    filters.push(`--testNamePattern=${titlePattern}`);
  if (selection && !hasOption('--passWithNoTests')) filters.push('--passWithNoTests');
  replaceArguments(OUTPUT_OPTION_PATTERN, []);
  const reporters = [...(hasOption('--reporter') ? [] : ['--reporter=default']), '--reporter=json'];
  const additions = isJest
    ? ['--bail=0', '--json', `--outputFile=${reportPath}`, ...filters, ...stems.map(escapeRegExp)]
    : ['--run', ...reporters, `--outputFile.json=${reportPath}`, ...filters, ...listPathFilters()];
  replaceArguments(REMOVED_OPTION_PATTERN, additions);
};
