import { conditionOf, isWrong } from '../../../board/condition.ts';
import type { Explanation } from '../../../server/explain.ts';
import { may } from '../../data/api.ts';
import { sentence } from '../../data/format.ts';
import { useLive } from '../../data/live.ts';
import { href, taskPath } from '../../data/paths.ts';
import { AlertFlags } from '../../ui/alert-flags.tsx';
import { Choices, Empty, Failure, Loaded, Notice, OutsideLink, PageHead } from '../../ui/layout.tsx';
import { TagLinks } from '../../ui/links.tsx';
import { Seats } from '../../ui/seats.tsx';
import { ActionButton } from '../../ui/task-actions.tsx';
import { Lasting } from '../../ui/time.tsx';
import { TONES, Verdict } from '../../ui/verdict.tsx';
import { editHref } from '../edit/address.ts';
import { Definition } from './definition.tsx';
import { Documentation } from './documentation.tsx';
import { Explain } from './explain.tsx';
import { Exceptions, Incidents } from './incidents.tsx';
import { Overview } from './overview.tsx';
import { Runs } from './runs.tsx';

const TABS = [
  { tab: undefined, label: 'Overview', View: Overview },
  { tab: 'runs', label: 'Runs', View: Runs },
  { tab: 'incidents', label: 'Incidents', View: Incidents },
  { tab: 'exceptions', label: 'Exceptions', View: Exceptions },
  { tab: 'explain', label: 'Explain', View: Explain },
  { tab: 'docs', label: 'Documentation', View: Documentation },
  { tab: 'definition', label: 'Definition', View: Definition },
];

export function TaskPage({ id, tab }: { id: string; tab: string | undefined }) {
  const live = useLive<Explanation>(taskPath(id, 'explain'));
  const View = TABS.find((each) => each.tab === tab)?.View;
  const choices = TABS.map((each) => ({
    label: each.label,
    href: href(taskPath(id, each.tab)),
    isCurrent: each.tab === tab,
  }));
  return (
    <Loaded live={live}>
      {(explanation) => (
        <>
          <Head {...explanation} />
          <Trouble {...explanation} />
          <Choices label="About this task" look="tabs" choices={choices} />
          {View ? <View {...explanation} /> : <Empty>There is no such page.</Empty>}
        </>
      )}
    </Loaded>
  );
}

function Head({ task, definition: { description, runbook, heartbeat } }: Explanation) {
  const { id, name, alert, targetState } = task;
  const isActive = targetState === 'running' || targetState === 'paused';
  return (
    <div class="task-head">
      <PageHead title={name}>
        <div class="tools">
          {runbook && /^https?:/i.test(runbook) && (
            <OutsideLink look="button" to={runbook}>
              Runbook
            </OutsideLink>
          )}
          {may('operator') && isActive && (
            <>
              {alert && !alert.ack && <ActionButton name="ack" ids={[id]} isPrimary />}
              <ActionButton name="silence" ids={[id]} />
              <ActionButton name={task.pause ? 'resume' : 'pause'} ids={[id]} />
              {!heartbeat && <ActionButton name="trigger" ids={[id]} />}
            </>
          )}
          {may('operator') && targetState !== 'deleted' && (
            <a class="button" href={editHref([id], 'edit')}>
              Edit
            </a>
          )}
        </div>
      </PageHead>
      <div class="tools">
        <Verdict of={conditionOf(task)}>{targetState === 'deleted' ? 'Deleted' : undefined}</Verdict>
        <AlertFlags {...task} />
        {name !== id && <code>{id}</code>}
        <TagLinks tags={task.tags} />
      </div>
      {task.seats && task.seats.length > 0 && (
        <p class="tools">
          <span class="muted">Runs on</span> <Seats seats={task.seats} />
        </p>
      )}
      {description && <p class="muted">{description}</p>}
    </div>
  );
}

/** On every tab: what failed, for how long, and who knows. */
function Trouble({ task, whyAlerts, whyRuns }: Explanation) {
  const condition = conditionOf(task);
  const { alert, lastRun, fault, pause } = task;
  const isUnassigned = task.state === 'unassigned' && !fault;
  if (!isWrong(condition) && condition !== 'paused' && !alert)
    return isUnassigned ? <Failure message={whyRuns[0] ?? ''} /> : null;
  const isAboutRunning = condition === 'stale' || pause || fault || isUnassigned;
  return (
    <Notice tone={isWrong(condition) ? TONES[condition] : 'info'} icon={condition}>
      <p>
        <strong>
          {sentence(condition)}
          {alert && isWrong(condition) && (
            <>
              {' '}
              for <Lasting since={alert.since} />
            </>
          )}
          .
        </strong>{' '}
        {isAboutRunning ? sentence(whyRuns[0] ?? '') : <span class="said">{lastRun?.reason ?? alert?.reason}</span>}
      </p>
      {whyAlerts.map((why) => (
        <p class="small">{sentence(why)}</p>
      ))}
    </Notice>
  );
}
