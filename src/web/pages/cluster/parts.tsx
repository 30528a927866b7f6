/** What the list of workers and a worker's own page share. */
import type { Condition } from '../../../board/condition.ts';
import { workerCondition, type WorkerCondition } from '../../../board/workers.ts';
import type { WorkerView } from '../../../server/cluster.ts';
import { call } from '../../data/api.ts';
import { NOTHING, number, sentence } from '../../data/format.ts';
import { href, usePlace } from '../../data/paths.ts';
import { status } from '../../data/runtime.ts';
import { ask, ReasonField } from '../../ui/dialog.tsx';
import { CommitLink } from '../../ui/links.tsx';
import { Flag, Verdict } from '../../ui/verdict.tsx';

const LOOKS: Record<WorkerCondition, Condition> = {
  active: 'up',
  leaving: 'paused',
  left: 'disabled',
  lost: 'down',
  stalled: 'stale',
};

export function WorkerVerdict(worker: WorkerView) {
  const condition = workerCondition(worker);
  return <Verdict of={LOOKS[condition]}>{sentence(condition)}</Verdict>;
}

export function TaskCount({ name, tasks }: WorkerView) {
  return <a href={href('cluster/assignments', { worker: name })}>{number(tasks)}</a>;
}

export function Revision({ commit }: WorkerView) {
  if (commit === null) return <>{NOTHING}</>;
  return (
    <>
      <CommitLink commit={commit} /> {commit !== status.value?.revision.applied && <Flag tone="warn">differs</Flag>}
    </>
  );
}

export function ForgetButton({ name }: WorkerView) {
  const { go } = usePlace();
  const start = (): void =>
    ask({
      title: `Forget ${name}`,
      body: (
        <>
          <p>This takes it off the list and ends its alerts. If it starts again, it joins as any other worker does.</p>
          <ReasonField />
        </>
      ),
      action: {
        label: 'Forget',
        async submit(field) {
          const body = { reason: field('reason') || undefined };
          await call('POST', `cluster/workers/${encodeURIComponent(name)}/forget`, { body });
          go(href('cluster'), true);
          return `forgot ${name}`;
        },
      },
    });
  return (
    <button aria-label={`Forget ${name}`} onClick={start}>
      Forget
    </button>
  );
}
