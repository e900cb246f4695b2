import path from 'node:path';
import { escapeRegExp } from '../../../common/text/format.ts';
import { isProgramInstalled, quoteArgument } from '../../project.ts';
import { createShim, listSelectedFiles, NO_TESTS_COMMAND, type TestResult, type TestRunner } from '../../runner.ts';
import { toRepositoryPath } from '../../shared/event-reports.ts';
import { readJunitReports } from '../../shared/junit-reports.ts';

const TEST_FILE_PATTERN = /[._](test|spec)\.[cm]?[jt]sx?$/;
/** Captures the command up to `bun test`, and its arguments. */
const COMMAND_PATTERN = /^(.*\bbun test)((?: [\w./=:@,-]+)*)$/;
const OPTION_WITH_VALUE_PATTERN =
  /^(--(timeout|preload|conditions|env-file|coverage-\w+|rerun-each|seed|config)|-[rc])$/;
/** The names under which Bun reports a failed hook and a file that does not load. */
const BLOCKER_NAMES = ['(unnamed)', '(unhandled error)'];

const SHIM_SCRIPT = `case " $* " in *" --reporter-outfile="*) ;; " test "*) shift
  set -- test --reporter=junit "--reporter-outfile=$FIXPROOF_REPORTS/$$.bun" "$@" ;; esac
  [ "$1" != test ] || unset FIXPROOF_REPORTS`;

/** Bun has its own module loader, so it is asked for a JUnit report: by a shim, where a script starts it. */
export const bunRunner: TestRunner = {
  // Tests that probe for Bun must not find a shim without a program.
  getToolFiles: () => (isProgramInstalled('bun') ? createShim('bun', SHIM_SCRIPT) : {}),
  prepare(command, context) {
    const [, prefix, argumentText = ''] = COMMAND_PATTERN.exec(command) ?? [];
    if (!prefix) return command;
    const reportOption = `--reporter-outfile=${path.join(context.reportsDirectory, 'report.bun')}`;
    const program = `${prefix} --reporter=junit ${quoteArgument(reportOption)}`;
    const args = argumentText
      .split(' ')
      .filter((argument) => argument && !/^--(bail|reporter(-outfile)?=)/.test(argument));
    if (!context.selection) return [program, ...args].join(' ');
    const isPathFilter = (argument: string, index: number) =>
      !argument.startsWith('-') && !OPTION_WITH_VALUE_PATTERN.test(args[index - 1] ?? '');
    const pathFilters = args.filter(isPathFilter).map((filter) => filter.replace(/^\.\//, ''));
    const files = listSelectedFiles(context, TEST_FILE_PATTERN).filter(
      (file) => !pathFilters.length || pathFilters.some((filter) => file.includes(filter)),
    );
    if (!files.length) return NO_TESTS_COMMAND;
    const { titles } = context.selection;
    const titleFilter = titles ? [`--test-name-pattern=(${titles.map(escapeRegExp).join('|')})$`] : [];
    const options = args.filter((argument, index) => !isPathFilter(argument, index));
    return [program, ...options, ...[...titleFilter, ...files.map((file) => `./${file}`)].map(quoteArgument)].join(' ');
  },
  readResults(_output, context) {
    return readJunitReports(context, '.bun')?.map(
      ({ attributes: { name = '' }, suites: [fileSuite, ...suites], status, message }): TestResult => {
        const file = toRepositoryPath(fileSuite?.file ?? fileSuite?.name ?? '', context);
        const blocker = BLOCKER_NAMES.includes(name);
        const isLoadError = blocker && !suites.length;
        return {
          name: isLoadError ? file : [...suites.map((suite) => suite.name), name].join(' > '),
          title: name,
          file,
          status: isLoadError ? 'error' : status,
          message,
          blocker,
        };
      },
    );
  },
};
