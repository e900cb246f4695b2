import { chooseBase } from '../../git/base-commit.ts';
import { getRemoteGitCredential } from '../project/service-context.ts';
import { initializeRepository } from '../steps/preflight.ts';
import { defineResolveStep } from './define-step.ts';
import { startAtWorkingTree } from '../project/uncommitted-work.ts';

export const preflightStep = defineResolveStep({
  name: 'preflight',
  async run({ journal, frontend, signal, reportProgress, loadProject }) {
    const { base, workingTree } = journal.state.request;
    await initializeRepository({ journal, frontend, signal, reportProgress, loadProject }, async (opened) => {
      if (workingTree) return { repository: await startAtWorkingTree(opened, frontend, reportProgress) };
      const credential = await getRemoteGitCredential(opened, frontend);
      return { repository: await chooseBase(opened, { base, fetch: true, credential, signal }) };
    });
  },
});
