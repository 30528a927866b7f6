import type { Hold } from '../../alerts/state.ts';
import type { BoardRow } from '../../server/board.ts';
import { sentence } from '../data/format.ts';
import { Flag } from './verdict.tsx';

const HOLDS: Partial<Record<Hold['by'], string>> = {
  silence: 'silenced',
  maintenance: 'maintenance',
  parent: 'held: dependency',
  breaker: 'held: flapping',
  recovering: 'recovering',
};

type Props = Pick<BoardRow, 'alert' | 'quiet' | 'drill' | 'reachesNobody'>;

/** Whether anybody knows of a task's trouble, or would. */
export function AlertFlags({ alert, quiet, drill, reachesNobody }: Props) {
  const hold = alert?.held ?? quiet;
  return (
    <>
      {drill && <Flag tone="info">drill</Flag>}
      {alert?.ack && (
        <Flag icon="check" title={`By ${alert.ack.actor}`}>
          acknowledged
        </Flag>
      )}
      {alert && !alert.ack && !hold && !reachesNobody && (
        <Flag icon="bell" tone={alert.severity === 'critical' ? 'bad' : 'warn'}>
          {alert.isEscalated ? 'escalated' : 'firing'}
        </Flag>
      )}
      {hold && (
        <Flag icon="quiet" title={sentence(hold.why)}>
          {HOLDS[hold.by] ?? `held: ${hold.by}`}
        </Flag>
      )}
      {reachesNobody && (
        <Flag icon="quiet" tone="warn">
          reaches nobody
        </Flag>
      )}
    </>
  );
}
