/** What is wrong with the runtime itself, in words, for the command line and the dashboard alike. */
import { hasErrors } from '../config/finding.ts';
import type { ClusterSummary } from '../server/cluster.ts';
import type { StatusView } from '../server/status.ts';
import { listed, plural, shortCommit, someOf } from '../text/words.ts';
import { roughly, SECOND } from '../time/duration.ts';

/** {@link clusterTroubles} tells of what these watch, from the first moment and whether or not they are on. */
const CLUSTER_TOLD = new Set(['lost', 'unassigned']);

export function troubles(status: StatusView): string[] {
  return [
    ...(status.cluster ? clusterTroubles(status.cluster) : []),
    ...engineTroubles(status),
    ...revisionTroubles(status.revision),
  ];
}

export function clusterTroubles({ lost, stalled, unassigned, partlyAssigned, emptyGroups }: ClusterSummary): string[] {
  const why = emptyGroups.length > 0 ? `: no worker is in ${listed(emptyGroups, 'or')}` : '';
  return [
    unassigned > 0 && `${plural(unassigned, 'task is', 'tasks are')} unassigned and not being checked${why}`,
    partlyAssigned > 0 &&
      `${plural(partlyAssigned, 'task is', 'tasks are')} not checked from every location${unassigned > 0 ? '' : why}`,
    lost.length > 0 && `the ${lost.length > 1 ? `workers ${someOf(lost)} are` : `worker ${lost[0]} is`} lost`,
    stalled.length > 0 && `the scheduler is not ticking on ${someOf(stalled)}`,
  ].filter((trouble) => trouble !== false);
}

export function engineTroubles({
  healthy,
  source,
  tasks,
  outbox,
  store,
  runs,
  clock,
  networkDown,
  monitors,
  jobs,
  results,
}: StatusView): string[] {
  return [
    !healthy && 'the scheduler or the watchdog is not ticking',
    networkDown && "every canary is failing: the runtime's own network is at fault, and no target is blamed",
    runs.longestWait >= SECOND &&
      `overloaded: ${plural(runs.waiting, 'run')} wait behind ${runs.inFlight} in flight (see --max-runs)`,
    tasks.failed > 0 &&
      `${plural(tasks.failed, 'task')} should be running and ${tasks.failed === 1 ? 'is' : 'are'} being started again`,
    Math.abs(clock.drift ?? 0) > SECOND && `the clock is ${roughly(Math.abs(clock.drift ?? 0))} off the time server's`,
    source.error !== null && `cannot read the config: ${source.error}`,
    ...source.unapplied,
    tasks.reachNobody > 0 &&
      `the alerts of ${plural(tasks.reachNobody, 'task')} can reach nobody: add a channel in watchbill.yaml`,
    ...outbox.map(
      ({ channel, pending, lastError }) =>
        lastError !== null && `cannot deliver ${plural(pending, 'message')} to ${channel}: ${lastError}`,
    ),
    store.error !== null && `cannot write to the store: ${store.error}`,
    store.droppedRuns > 0 && `${plural(store.droppedRuns, 'run')} could not be stored`,
    ...monitorTroubles(monitors.first.filter(({ task, monitor }) => task === null && !CLUSTER_TOLD.has(monitor))),
    ...jobs.map(({ name, error }) => error !== null && `the ${name} job failed: ${error}`),
    ...results.map(
      ({ name, behind, error }) => error !== null && `the sink ${name} is ${plural(behind, 'result')} behind: ${error}`,
    ),
  ].filter((trouble) => trouble !== false);
}

export function monitorTroubles(firing: StatusView['monitors']['first']): string[] {
  return firing.flatMap(({ monitor, task, worker, isOfMember, reason, wellSince }) => {
    const subject = isOfMember ? `the worker ${worker}` : task;
    return wellSince === null
      ? `the ${monitor} monitor${subject === null ? '' : ` of ${subject}`} is firing: ${reason}`
      : [];
  });
}

export function revisionTroubles({ desired, pinned, pin, heldBecause, findings }: StatusView['revision']): string[] {
  const head = desired === null ? 'the files on disk were' : `${shortCommit(desired)} was`;
  return [
    pinned !== null &&
      `pinned to ${shortCommit(pinned)} by ${pin?.actor}${pin?.reason ? ` (${pin.reason})` : ''}: no commit is applied until "watchbill unpin"`,
    heldBecause !== null && `${head} held until "watchbill approve": ${heldBecause}`,
    hasErrors(findings) && `${head} rejected, with ${plural(findings.length, 'problem')}`,
  ].filter((trouble) => trouble !== false);
}
