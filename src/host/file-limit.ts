import { isMap, valueAt } from '../schema/data.ts';

/** How many files and sockets this process may have open. Node raises its limit to the hard one when it starts. */
export function openFileLimit(): number {
  // The report would otherwise look up the name of each socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const limit = valueAt(process.report.getReport(), ['userLimits', 'open_files']);
  return isMap(limit) && typeof limit['soft'] === 'number' ? limit['soft'] : Infinity;
}

/** A run may have two sockets open while it tries two addresses. */
export function defaultMostRuns(): number {
  return Math.min(10_000, Math.floor(openFileLimit() / 2));
}
