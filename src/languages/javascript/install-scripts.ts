import type { ProjectStep } from '../project.ts';
import { expandScript } from './scripts.ts';

/** Commands that install git hooks, modify `node_modules`, need the network or only print. */
const NON_GENERATING_PATTERN =
  /husky|hook|patch|\bgit\b|\binstall\b|\bci\b|yarn$|bootstrap|download|fetch|curl|wget|rebuild|dedupe|collective|donate|manypkg|sherif/i;
const GENERATOR_PATTERN = /generate|codegen|\bgen\b|\bsync\b|\bprepare\b/;

/**
 * Returns the steps with which an install generates files among the sources. A stage's dependencies are copied, so
 * these would not run. They run in every tree, because the change may alter their input, such as a schema.
 */
export function listGeneratorSteps(scripts: Record<string, string>, isWorkspaceRoot: boolean): ProjectStep[] {
  const expand = (name: string) => expandScript(scripts, name, 'build', isWorkspaceRoot);
  // Most `prepare` scripts build the package for publishing, which the tests do not need.
  return [...expand('postinstall'), ...expand('prepare').filter(({ command }) => GENERATOR_PATTERN.test(command))]
    .filter(({ command }) => !NON_GENERATING_PATTERN.test(command))
    .map((step) => ({ ...step, prepares: true, once: true, isOptional: true }));
}
