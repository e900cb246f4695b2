// Fake secrets are generated at run time, so that no secret scanner reports this repository.
import { createHash, generateKeyPairSync } from 'node:crypto';

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Returns the same text for the same `seed`. */
export function generateRandomText(length, seed: any = 'seed', alphabet = ALPHANUMERIC) {
  const bytes = createHash('shake256', { outputLength: length }).update(String(seed)).digest();
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('');
}

export const generateGitHubToken = (seed?) => `ghp_${generateRandomText(36, seed)}`;

export const generatePrivateKey = (options = {}) =>
  String(
    generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem', ...options }),
  );
