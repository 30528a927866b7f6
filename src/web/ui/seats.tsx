import type { SeatView } from '../../server/cluster.ts';
import { WorkerLink } from './links.tsx';
import { Verdict } from './verdict.tsx';

/** The workers that run a task, and the locations that have none. */
export function Seats({ seats }: { seats: SeatView[] }) {
  return (
    <span class="seats">
      {seats.map(({ worker, location }) => (
        <span>
          {worker === null ? (
            <Verdict of="down">{location ? `no worker in ${location}` : 'no worker'}</Verdict>
          ) : (
            <WorkerLink name={worker} />
          )}
          {worker !== null && location && <span class="muted"> in {location}</span>}
        </span>
      ))}
    </span>
  );
}
