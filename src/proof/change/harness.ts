import path from 'node:path';
import { isTestData, isTestPath, RUNNER_CONFIGURATION_PATTERN } from '../../common/test-paths.ts';
import { REPOSITORY_CONFIG_PATH } from '../../config/load.ts';
import { parseSource } from '../../languages/parser.ts';
import { joinPath, type Project } from '../../languages/project.ts';
import { collectFromLanguages, combineLanguagePatterns } from '../../languages/registry.ts';
import { extractWholeText, type HarnessWeakening } from '../../languages/shared/harness.ts';
import type { FileVersions } from '../../languages/shared/file-versions.ts';
import { removeComments } from '../../languages/shared/tokens.ts';

const SETTING_RULES = [
  { filePattern: RUNNER_CONFIGURATION_PATTERN, extract: extractWholeText },
  ...collectFromLanguages(({ harness }) => harness?.settings),
];

const NEUTRAL_SETTING_PATTERN = combineLanguagePatterns(({ harness }) => harness?.neutralSettingPattern, 'gm');

const CI_COMMAND_PATTERN = combineLanguagePatterns(({ harness }) => harness?.ciCommandPattern, 'gm');
const countCiTestCommands = (text: string) => text.match(CI_COMMAND_PATTERN)?.length ?? 0;

const WEAKENING_RULES: HarnessWeakening[] = [
  {
    filePattern: /^\.github\/workflows\/|^\.gitlab-ci\.yml$/,
    isWeakened: (oldText, newText) => countCiTestCommands(newText) < countCiTestCommands(oldText),
  },
  ...collectFromLanguages(({ harness }) => harness?.weakenings),
];

const SCRIPT_MANIFESTS = collectFromLanguages(({ harness }) => harness?.scriptManifest);

const INTERPRETERS = collectFromLanguages(({ harness }) => harness?.interpreters);
/** Captures the program of a command, or the script that its interpreter runs. */
const EXECUTED_FILE_PATTERN = new RegExp(String.raw`^(?:\w+=\S* )*(?:(?:${INTERPRETERS.join('|')}) )?(\S+)`);

const listTestCommands = (project?: Project) =>
  project?.steps.filter((step) => step.kind === 'test').map((step) => step.command) ?? [];

const executesFile = (project: Project, file: string) =>
  listTestCommands(project)
    .flatMap((command) => EXECUTED_FILE_PATTERN.exec(command)?.[1] ?? [])
    .some((executedFile) => joinPath(project.directory, executedFile) === file);

function findCommandChange(project: Project, newProjects: Project[], files: FileVersions[]): string | undefined {
  const changedManifests = SCRIPT_MANIFESTS.flatMap(({ name, extractTestScripts }) => {
    const file = files.find(({ path }) => path === joinPath(project.directory, name));
    return file ? [{ file, extractTestScripts }] : [];
  });
  // Any other change of command comes from Fixproof's detection, not from the repository.
  if (!changedManifests.length && !files.some((file) => file.path === REPOSITORY_CONFIG_PATH)) return undefined;
  const newProject = newProjects.find(
    ({ directory, ecosystem }) => directory === project.directory && ecosystem === project.ecosystem,
  );
  const [oldCommand, newCommand] = [project, newProject].map((version) => listTestCommands(version).join(' && '));
  if (oldCommand !== newCommand)
    return `The test command changed from \`${oldCommand}\` to ${newCommand ? `\`${newCommand}\`` : 'none'}.`;
  const rewritten = changedManifests.find(
    ({ file, extractTestScripts }) =>
      extractTestScripts(project, file.old ?? '') !== extractTestScripts(project, file.new ?? ''),
  );
  return rewritten && `${rewritten.file.path} changes the test script.`;
}

/** Whether the test settings in a file differ in more than comments and whitespace. */
function changesSettings({ path: file, old: oldText = '', new: newText = '' }: FileVersions): boolean {
  const getSettingsText = (text: string) => {
    const root = parseSource(file, text);
    return root ? removeComments(root) : text.replace(/^[ \t]*#.*/gm, '').replace(NEUTRAL_SETTING_PATTERN, '');
  };
  return SETTING_RULES.some(({ filePattern, extract }) => {
    // A section header without settings changes nothing.
    const normalize = (text: string) => extract(getSettingsText(text)).replace(/^\[[\w.:]+]$|\s/gm, '');
    return filePattern.test(file) && normalize(oldText) !== normalize(newText);
  });
}

/** Returns one message for each way in which the changed `files` alter how the tests are run. */
export function findHarnessChanges(files: FileVersions[], oldProjects: Project[], newProjects: Project[]): string[] {
  const testedProjects = oldProjects.filter((project) => listTestCommands(project).length);
  const changesHarness = (versions: FileVersions) => {
    const { path: file, old: oldText = '', new: newText = '' } = versions;
    const containsFile = ({ directory }: Project) => directory === path.posix.dirname(file);
    const isInNewProject = !oldText && newProjects.some(containsFile) && !oldProjects.some(containsFile);
    return (
      (!isInNewProject && changesSettings(versions)) ||
      WEAKENING_RULES.some((rule) => rule.filePattern.test(file) && rule.isWeakened(oldText, newText)) ||
      (!isTestPath(file) && testedProjects.some((project) => executesFile(project, file)))
    );
  };
  return [
    ...testedProjects.flatMap((project) => findCommandChange(project, newProjects, files) ?? []),
    ...files
      .filter((file) => !isTestData(file.path) && changesHarness(file))
      .map((file) => `${file.path} changes how the tests are run.`),
  ];
}
