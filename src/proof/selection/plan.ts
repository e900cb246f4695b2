import path from 'node:path';
import { isTestPath } from '../../common/test-paths.ts';
import { isManifest } from '../../environment/projects.ts';
import { tryGit } from '../../git/command.ts';
import { hashContent } from '../../common/text/format.ts';
import type { Trees } from '../../git/trees.ts';
import { isInside, type Project, type ProjectStep } from '../../languages/project.ts';
import { findLanguage } from './import-graph.ts';

export interface PlannedStep extends ProjectStep {
  id: string;
  project: Project;
}

/** Directories of projects outside the product. There are often many, each with its own dependencies. */
const AUXILIARY_DIRECTORY_PATTERN =
  /(^|\/)(examples?|samples?|demos?|docs?|website|site|bench(marks?)?|playgrounds?|fuzz|tools|tests?|e2e)(\/|$)/i;
const DOCUMENTATION_PATTERN = /\.(md|rst|adoc)$|(^|\/)(CHANGE|HISTORY|NEWS|AUTHORS|LICEN[CS]E|\.changeset\/)[^/]*$/i;

export const isAuxiliaryProject = (project: Project): boolean => AUXILIARY_DIRECTORY_PATTERN.test(project.directory);

/** Whether a program in `language` is run from its source, so that another language's tests rarely depend on it. */
const isInterpreted = (language: string | undefined) =>
  ['javascript', 'python', 'ruby', 'php'].includes(language ?? '');

/** Whether the tests of `project` may be in any language. */
const isLanguageNeutral = ({ language }: Project) => !language || language === 'make';

/** Returns the projects that contain `file`, without those of another language if it belongs to one of its own. */
function findContainingProjects(file: string, projects: Project[]): Project[] {
  const containingProjects = projects.filter((project) => isInside(file, project.directory));
  const language = findLanguage(file)?.name;
  const hasOwnTests = containingProjects.some(
    (project) => project.language === language && project.steps.some(({ kind }) => kind === 'test'),
  );
  if (!hasOwnTests || !isInterpreted(language)) return containingProjects;
  return containingProjects.filter((project) => project.language === language || isLanguageNeutral(project));
}

/** Returns the innermost projects that contain `file`. */
function findOwningProjects(file: string, projects: Project[]): Project[] {
  const containingProjects = findContainingProjects(file, projects);
  return containingProjects.filter(
    ({ directory }) =>
      !containingProjects.some((other) => other.directory !== directory && isInside(other.directory, directory)),
  );
}

/**
 * Also searches the source for `project`, because a test may load it by a relative path or run it as a program, which
 * no manifest declares.
 */
async function findDependentProjects(project: Project, projects: Project[], trees: Trees): Promise<Project[]> {
  const searchTerms = [project.name, `../${path.posix.basename(project.directory)}`, `../${project.directory}`];
  const patterns = searchTerms.flatMap((term) => (term ? ['-e', term, '-e', term.replaceAll('-', '_')] : []));
  const { stdout } = await tryGit(trees.root, ['grep', '-lzIFw', ...patterns, trees.baseCommit, '--']);
  const files = stdout
    .toString()
    .split('\0')
    .slice(0, -1)
    .map((hit) => hit.slice(trees.baseCommit.length + 1));
  const referencingProjects = files
    .filter((file) => !DOCUMENTATION_PATTERN.test(file))
    .flatMap((file) => findOwningProjects(file, projects))
    .filter(
      (other) => !isInterpreted(project.language) || other.language === project.language || isLanguageNeutral(other),
    );
  return projects.filter((other) => referencingProjects.includes(other) || other.needs?.includes(project.directory));
}

/**
 * Omits the files that do not decide which projects run: documentation, and data beside a changed source file, which
 * is taken to belong to that file's language.
 */
function listDecisiveFiles(files: string[], projects: Project[]): string[] {
  const mainProjects = projects.filter((project) => !isAuxiliaryProject(project));
  const getDirectory = (file: string) => findOwningProjects(file, mainProjects)[0]?.directory;
  const sourceFiles = files.filter((file) => isInterpreted(findLanguage(file)?.name));
  const sourceDirectories = new Set(sourceFiles.flatMap((file) => getDirectory(file) ?? []));
  const isData = (file: string) => !findLanguage(file) && !isManifest(file) && !/\.(vue|svelte|s?css)$/.test(file);
  const decisiveFiles = files.filter(
    (file) => !DOCUMENTATION_PATTERN.test(file) && !(isData(file) && sourceDirectories.has(getDirectory(file) ?? '')),
  );
  return decisiveFiles.length ? decisiveFiles : files;
}

/** Returns the projects whose results a change to `files` can alter. */
export async function findAffectedProjects(projects: Project[], files: string[], trees: Trees): Promise<Project[]> {
  const codeFiles = listDecisiveFiles(files, projects);
  const mainProjects = projects.filter((project) => !isAuxiliaryProject(project));
  const affected = new Set(codeFiles.flatMap((file) => findContainingProjects(file, projects)));
  const owners = codeFiles.map((file) => findOwningProjects(file, projects));
  // A file outside every package, such as a shared configuration, can affect all sibling packages.
  for (const fileOwners of owners) {
    const shared = fileOwners.length
      ? mainProjects.filter((other) =>
          fileOwners.some(
            ({ needs }) =>
              needs?.includes(other.directory) && isInside(other.directory, fileOwners[0]?.directory ?? '.'),
          ),
        )
      : mainProjects;
    for (const project of shared) affected.add(project);
  }
  const changed = new Set(owners.flat());
  for (const project of changed) {
    if (mainProjects.every((other) => affected.has(other))) break;
    for (const dependent of await findDependentProjects(project, mainProjects, trees)) {
      affected.add(dependent);
      changed.add(dependent);
    }
  }
  return affected.size ? projects.filter((project) => affected.has(project)) : mainProjects;
}

/** A further suite runs only for a change to its own tests. */
const isConcerned = ({ suiteName, project }: PlannedStep, changedFiles: string[]) =>
  !suiteName ||
  changedFiles.some(
    (file) =>
      isInside(file, project.directory) &&
      isTestPath(file) &&
      path.posix
        .relative(project.directory, file)
        .split(/[/._-]/)
        .includes(suiteName),
  );

/**
 * Returns the steps of `selectedProjects`, preceded by the build steps of their dependencies. Projects in a language of
 * `changedFiles` come first.
 */
export function planSteps(
  selectedProjects: Project[],
  projects: Project[],
  changedFiles: string[] = [],
): PlannedStep[] {
  const ordered: Project[] = [];
  const seen = new Set<Project>();
  const addWithDependencies = (project: Project) => {
    if (seen.has(project)) return;
    seen.add(project);
    const isNeeded = (other: Project) =>
      other.ecosystem === project.ecosystem && project.needs?.includes(other.directory);
    if (project.steps.length) projects.filter(isNeeded).forEach(addWithDependencies);
    ordered.push(project);
  };
  const languages = new Set(changedFiles.flatMap((file) => findLanguage(file)?.name ?? []));
  const isUnchanged = ({ language }: Project) => Number(languages.size > 0 && !!language && !languages.has(language));
  selectedProjects.toSorted((a, b) => isUnchanged(a) - isUnchanged(b)).forEach(addWithDependencies);
  const steps = ordered.flatMap((project) =>
    project.steps
      .map((step, index) => ({
        ...step,
        project,
        id: hashContent([project.directory, project.ecosystem, index, step]),
      }))
      .filter((step) => step.prepares || selectedProjects.includes(project))
      .filter((step) => isConcerned(step, changedFiles)),
  );
  // Linters run last because some rewrite files.
  const runsAfterTests = (step: ProjectStep) => step.kind !== 'test' && !step.prepares;
  return [...steps.filter((step) => !runsAfterTests(step)), ...steps.filter(runsAfterTests)];
}
