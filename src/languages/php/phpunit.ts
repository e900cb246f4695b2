import path from 'node:path';
import { escapeRegExp } from '../../common/text/format.ts';
import { quoteArgument } from '../project.ts';
import {
  listSelectedFiles,
  NO_TESTS_COMMAND,
  type RunnerContext,
  type TestResult,
  type TestRunner,
} from '../runner.ts';
import { toRepositoryPath } from '../shared/event-reports.ts';
import { type JunitCase, readJunitReports } from '../shared/junit-reports.ts';

/** Captures the program of a command that ends with PHPUnit or a wrapper that accepts its options. */
const COMMAND_PATTERN = /(?:^|[ /])(phpunit|simple-phpunit|pest|artisan test)(?:\.phar)?(?: [^;&|]*)?$/;
const STOP_OPTION_PATTERN = / --stop-on-\w+| --log-junit[= ]\S+/g;

/** PHPUnit before version 10 accepts only one path, so this filters by class, whose name is that of its file. */
function createFilter(files: string[], titles: string[] | undefined): string {
  const classNames = files.map((file) => escapeRegExp(path.posix.parse(file).name));
  const methods = titles?.every((title) => /^\w+$/.test(title)) ? `(${titles.join('|')})\\b` : '';
  return `/\\b(${classNames.join('|')})::${methods}/`;
}

function toTestResult({ attributes, suites, status, message }: JunitCase, context: RunnerContext): TestResult {
  const { name = '', class: className = '' } = attributes;
  // The attribute of the test case names the file of a base class, and Pest appends the title to it.
  const files = [suites.findLast((suite) => suite.file)?.file, attributes.file].map((file) => file?.split('::')[0]);
  const file = files.find((candidate) => candidate?.endsWith('.php'));
  return {
    name: [className.slice(className.lastIndexOf('\\') + 1), name].filter(Boolean).join(' > '),
    title: name.replace(/ with data set .*/s, ''),
    file: file && toRepositoryPath(file, context),
    status,
    // The first line repeats the test's name and data set.
    message: message?.replace(/^.*::.*\n/, ''),
  };
}

export const phpunitRunner: TestRunner = {
  prepare(command, context) {
    const program = COMMAND_PATTERN.exec(command)?.[1];
    if (!program) return command;
    const args = ['--log-junit', path.join(context.reportsDirectory, 'report.phpunit')];
    if (context.selection && !command.includes('--filter')) {
      const files = listSelectedFiles(context, /\.php$/);
      if (!files.length) return NO_TESTS_COMMAND;
      args.push('--filter', createFilter(files, program === 'pest' ? undefined : context.selection.titles));
    }
    return [command.replace(STOP_OPTION_PATTERN, ''), ...args.map(quoteArgument)].join(' ');
  },
  readResults(_output, context) {
    return readJunitReports(context, '.phpunit')?.map((testCase) => toTestResult(testCase, context));
  },
};
