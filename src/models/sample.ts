import { mkdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { getHomePath } from '../common/files/home.ts';
import type { ModelStep } from '../config/sections/models.ts';
import type { Model } from './model.ts';
import { createReplayModel, type ModelRecording } from './replay.ts';
import recording from './sample-recording.json' with { type: 'json' };

/** Returns the real path of the directory that contains the copies of the sample repository. */
export function ensureSamplesDirectory(): string {
  mkdirSync(getHomePath('samples'), { recursive: true });
  return realpathSync(getHomePath('samples'));
}

const isSampleRepository = (root: string): boolean =>
  path.relative(ensureSamplesDirectory(), path.resolve(root, '../..')) === '';

/** Replays the recorded replies of `step`. Throws unless `root` is a copy of the sample repository. */
export function createSampleModel(root: string, step: ModelStep): Model {
  if (!isSampleRepository(root)) throw new FixproofError('usage', 'Only the sample can be replayed.');
  const conversation = step === 'investigate' || step === 'fix' ? 'engineer' : step;
  return createReplayModel((recording as ModelRecording)[conversation]);
}
