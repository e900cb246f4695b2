import { createTimestampedDirectory, getHomePath } from '../common/files/home.ts';

const LOG_RETENTION_DAYS = 7;

/** Creates a directory for the logs of tests that run outside a run. */
export const createProofLogDirectory = (): string =>
  createTimestampedDirectory(getHomePath('proofs'), LOG_RETENTION_DAYS);
