// A claim is an empty file named NAME.PID. It marks a resource as held by that process, until the process exits.
import fs from 'node:fs';
import { uptime } from 'node:os';
import path from 'node:path';

const RENEWAL_INTERVAL_MS = 15_000;

/** A claim that is not renewed for this long has expired, even if another process has reused its process id. */
const CLAIM_EXPIRY_MS = 120_000;

export function isProcessAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/**
 * Returns the function that releases the claim. Call it before `listLiveClaims`: of two racing processes, at most one
 * then finds no other claim.
 */
export function acquireClaim(directory: string, name: string): () => void {
  const file = path.join(directory, `${name}.${process.pid}`);
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, '');
  const renewalTimer = setInterval(
    () => fs.utimes(file, new Date(), new Date(), () => {}),
    RENEWAL_INTERVAL_MS,
  ).unref();
  return () => {
    clearInterval(renewalTimer);
    fs.rmSync(file, { force: true });
  };
}

/** Lists the valid claims in `directory`. Claims of dead processes and claims from before the last boot are invalid. */
export function listLiveClaims(
  directory: string,
  expiryMs = CLAIM_EXPIRY_MS,
): { name: string; isOwnProcess: boolean }[] {
  const expiryTime = Date.now() - Math.min(expiryMs, uptime() * 1000);
  return (fs.existsSync(directory) ? fs.readdirSync(directory) : []).flatMap((entry) => {
    const { name, ext } = path.parse(entry);
    const [file, pid] = [path.join(directory, entry), Number(ext.slice(1))];
    if (!pid || !isProcessAlive(pid)) fs.rmSync(file, { force: true });
    const renewalTime = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return renewalTime > expiryTime ? { name, isOwnProcess: pid === process.pid } : [];
  });
}
