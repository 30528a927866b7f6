/** Which workers disagree with the rest. Pure. */
import { formatDuration } from '../time/duration.ts';
import type { WorkerStatus } from './status.ts';

type Facts = Pick<WorkerStatus, 'clock' | 'zones' | 'source'>;

/** How `worker` differs from `all`, which it is among. The database's clock has a voice too. Ties go to the first. */
export function disagreements(worker: Facts, all: Facts[], mostOffsetMs: number): string[] {
  const found: string[] = [];
  const offsets = [0, ...all.flatMap(({ clock }) => clock?.offset ?? [])].toSorted((a, b) => a - b);
  const middle = offsets.slice((offsets.length - 1) >> 1, (offsets.length >> 1) + 1);
  const usual = middle.toSorted((a, b) => Math.abs(a) - Math.abs(b))[0] ?? 0;
  const offset = (worker.clock?.offset ?? usual) - usual;
  if (Math.abs(offset) - (worker.clock?.error ?? 0) > mostOffsetMs)
    found.push(`its clock is ${formatDuration(Math.abs(offset))} ${offset > 0 ? 'ahead' : 'behind'}`);
  const [zones, source] = [commonest(all.map((each) => each.zones)), commonest(all.map((each) => each.source))];
  if (worker.zones !== zones)
    found.push(`its time-zone data is ${worker.zones}, not ${zones}, so cron tasks may run at other times there`);
  if (worker.source !== source) found.push(`as the manager it would follow ${worker.source}, not ${source}`);
  return found;
}

function commonest(values: string[]): string | undefined {
  const countOf = (value: string): number => values.filter((each) => each === value).length;
  return [...new Set(values)].toSorted((a, b) => countOf(b) - countOf(a))[0];
}
