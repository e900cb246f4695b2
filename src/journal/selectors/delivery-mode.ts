import type { DeliveryMode } from '../constants.ts';
import type { SharedState } from '../state.ts';

/** Returns the mode chosen at a gate, or else the requested one. Without a remote, `pr` becomes `branch`. */
export function getDeliveryMode({
  delivery,
  request,
  repository,
}: Pick<SharedState, 'delivery' | 'request' | 'repository'>): DeliveryMode {
  const mode = delivery ?? request.deliver;
  // The fix that continues a diagnosis is not published unless the user chooses that at a gate.
  if (mode === 'diagnosis') return repository?.uncommitted ? 'working-tree' : 'branch';
  return mode === 'pr' && !repository?.remote ? 'branch' : mode;
}
