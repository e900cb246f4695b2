import { setMaxListeners } from 'node:events';
import { EXIT } from './exit-codes.ts';

const controller = new AbortController();
let hasToCleanUp = false;

/** Aborted on SIGINT (Ctrl-C), SIGTERM or SIGHUP. */
export const interruptSignal = controller.signal;
// Each run of a backlog adds a listener.
setMaxListeners(0, interruptSignal);

/** After this call, the first signal only aborts `interruptSignal`. A second signal still exits immediately. */
export function cleanUpOnInterrupt(): void {
  hasToCleanUp = true;
}

export function listenForInterrupt(): void {
  const interrupt = () => {
    const isFirst = !interruptSignal.aborted;
    controller.abort();
    if (!isFirst || !hasToCleanUp) process.exit(EXIT.cancelled);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt);
}
