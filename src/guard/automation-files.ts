import { isInFixtureDirectory } from '../common/test-paths.ts';
import { joinAlternatives, createFileNamePattern, DOCUMENT_EXTENSION_PATTERN } from './paths.ts';

/** Also matches the directories themselves, because a directory can be deleted or moved. */
const createSubtreePattern = (directories: string) => new RegExp(`(?:^|/)${directories}(?:/|$)`);

const AUTOMATION_KINDS: [description: string, ...patterns: RegExp[]][] = [
  [
    'controls continuous integration or deployment',
    createSubtreePattern(joinAlternatives`
      \.(github|gitea|forgejo)/(workflows|actions|scripts) \.gitlab/(ci|pipelines?) \.circleci \.buildkite \.teamcity
      \.woodpecker \.semaphore \.tekton \.azure[-/]?pipelines \.azuredevops/pipelines \.pipelines \.ci \.jenkins \.drone
      \.travis \.cirrus \.harness \.builds \.zuul\.d zuul\.d \.prow \.evergreen \.kokoro bamboo-specs ci_scripts
      \.gitlab-ci \.ado \.?concourse(?=/.*\.ya?ml$) \.rwx \.(depot|eas)/workflows \.sourcehut \.cloudbuild \.codebuild \.buddy
      (eng|\.?devops)/pipelines`),
    createFileNamePattern(joinAlternatives`
      \.(github|gitea|forgejo|gitlab) [^/]*\.gitlab-ci([._-][^/]*)?\.ya?ml \.gitlab/[^/]+\.ya?ml
      \.?(travis|drone|woodpecker|cirrus|appveyor|wercker|codemagic|bitrise|codefresh|zuul|vela|prow|mergify)\.ya?ml
      \.drone\.(jsonnet|star) \.cirrus\.star bitbucket-pipelines\.ya?ml \.vsts-ci\.ya?ml \.space\.kts
      \.?(azure-pipelines?|cloudbuild|buildspec|appspec|buildkite)([._-][^/]*)?\.(ya?ml|json) azure-pipelines/.+\.ya?ml
      jenkinsfile(?!.*\.([jt]sx?|py|java|go|rb|txt)$)([._-][^/]+)? [^/]+\.jenkinsfile \.github/dependabot\.ya?ml
      \.?goreleaser\.ya?ml fastlane/fastfile [^/]*\.gocd\.(ya?ml|json) \.?devops/[^/]*pipeline[^/]*\.ya?ml
      (screwdriver|shippable|buddy|amplify|\.taskcluster|\.build)\.ya?ml`),
    /^((action|render)\.ya?ml|(netlify|fly)\.toml|(ci|pipelines)\/(?!requirements|environment|recipe).+\.(ya?ml|sh|ps1|groovy))$/,
  ],
  [
    'defines a container',
    createSubtreePattern(joinAlternatives`\.devcontainer`),
    createFileNamePattern(joinAlternatives`
      (docker|container)file(?!.*\.([cm]?[jt]sx?|py|java|go|rb|rs|cs|json|snap|txt)$)([._-][^/]+)?
      [^/]+\.(docker|container)file [^/]*\.dockerignore \.containerignore earthfile \.devcontainer\.json
      ((docker|podman)-)?compose(\.[^/]+)?\.ya?ml docker-compose/?[^/]*\.ya?ml docker-bake\.(hcl|json) skaffold\.ya?ml
      tiltfile (singularity|apptainer)\.def`),
  ],
  [
    'sets up git hooks, which run on every contributor’s machine',
    createSubtreePattern(joinAlternatives`\.husky \.?git[-_]?hooks \.hooks \.lefthook(-local)? \.cargo-husky`),
    createFileNamePattern(joinAlternatives`
      \.pre-commit-(config|hooks)\.ya?ml \.?lefthook(-local)?\.(ya?ml|toml|json) \.huskyrc[^/]* husky\.config\.[cm]?js
      \.lintstagedrc[^/]* lint-staged\.config\.[cm]?[jt]s \.?simple-git-hooks\.(json|[cm]?js) \.overcommit\.ya?ml
      captainhook\.json grumphp\.ya?ml prek\.toml (pre-(commit|push)|commit-msg|post-(checkout|merge))(\.sh)?`),
  ],
  ['lists the submodules', createFileNamePattern(joinAlternatives`\.gitmodules`)],
  ['tells Git LFS where to send files', createFileNamePattern(joinAlternatives`\.lfsconfig`)],
  [
    'can make an editor or an agent run commands',
    createSubtreePattern(joinAlternatives`\.idea/runconfigurations \.run \.claude/hooks`),
    createFileNamePattern(joinAlternatives`
      \.vscode \.vscode/(tasks|launch|settings|mcp)\.json [^/]+\.code-workspace \.idea/(workspace|watchertasks)\.xml
      \.fleet/run\.json \.zed/(tasks|debug|settings)\.json \.gitpod\.ya?ml \.replit \.exrc \.nvim\.lua \.dir-locals\.el \.mcp\.json
      \.cursor/(mcp|hooks|environment)\.json \.(claude|gemini)/settings(\.local)?\.json \.codex/config\.toml`),
  ],
];

/** Describes the automation that `path`, a result of `getPathVariants`, controls. Undefined for other files. */
export function describeAutomationFile(path: string): string | undefined {
  // Includes Markdown files, because the directory contains the prompts.
  if (/(^|\/)\.fixproof(\/|$)/.test(path)) return 'is Fixproof’s own configuration';
  if (DOCUMENT_EXTENSION_PATTERN.test(path) && !/^\.github\/workflows\/(?!readme)[^/]+\.md$/.test(path))
    return undefined;
  // Only tests run test fixtures.
  if (isInFixtureDirectory(path)) return undefined;
  return AUTOMATION_KINDS.find(([, ...patterns]) => patterns.some((pattern) => pattern.test(path)))?.[0];
}
