import type { ComponentChildren } from 'preact';
import type { RevisionStatus, TimelineEntryView } from '../../../server/revision-view.ts';
import { plural, shortCommit } from '../../../text/words.ts';
import { SECOND } from '../../../time/duration.ts';
import { may } from '../../data/api.ts';
import { sentence } from '../../data/format.ts';
import { usePaged } from '../../data/paged.ts';
import { href } from '../../data/paths.ts';
import { status } from '../../data/runtime.ts';
import { Changes, changeSummary } from '../../ui/changes.tsx';
import { Findings } from '../../ui/findings.tsx';
import { Icon, type IconName } from '../../ui/icon.tsx';
import { PagedList } from '../../ui/layout.tsx';
import { CommitLink } from '../../ui/links.tsx';
import { Ago } from '../../ui/time.tsx';
import type { Tone } from '../../ui/verdict.tsx';
import { ApproveButton, PinButton } from './actions.tsx';

export interface Picked {
  id: string;
  /** The older of two has the lower. */
  order: number;
}

interface Picking {
  picked: Picked[];
  setPicked: (picked: Picked[]) => void;
}

const LOOKS: Record<RevisionStatus, [icon: IconName, tone: Tone, meaning: string]> = {
  running: ['up', 'good', 'This is what runs now'],
  applied: ['check', 'plain', 'It ran earlier'],
  rejected: ['down', 'bad', 'It never ran'],
  held: ['paused', 'warn', 'It was held for approval'],
  waiting: ['pin', 'info', 'It waits behind the pin'],
  skipped: ['disabled', 'plain', 'A later commit came before it could be applied'],
};

/** With a task, only what changed that task. */
export function Timeline({ task, picking }: { task?: string; picking?: Picking }) {
  const list = usePaged<TimelineEntryView>('revisions', { task, limit: 20 }, 10 * SECOND);
  return (
    <PagedList
      list={list}
      empty={list.older ? 'Nothing on this page changed it. Older commits may have.' : 'There is no revision yet.'}
    >
      {(items) => (
        <ol class="timeline">
          {items.map((entry, i) => (
            <Entry
              key={entry.id}
              entry={entry}
              task={task}
              isPresent={entry.isHead || (task !== undefined && i === 0 && !list.newest)}
            >
              {picking && (
                <Pick id={entry.id} order={Date.parse(entry.time ?? entry.appliedAt ?? '') - i} {...picking} />
              )}
            </Entry>
          ))}
        </ol>
      )}
    </PagedList>
  );
}

function Pick({ id, order, picked, setPicked }: Picked & Picking) {
  const others = picked.filter((each) => each.id !== id);
  return (
    <input
      type="checkbox"
      aria-label={`Compare ${shortCommit(id)}`}
      checked={others.length < picked.length}
      onChange={({ currentTarget }) => setPicked(currentTarget.checked ? [...others.slice(-1), { id, order }] : others)}
    />
  );
}

interface EntryProps {
  entry: TimelineEntryView;
  task: string | undefined;
  /** The head has this already, so there is nothing to roll back. */
  isPresent: boolean;
}

function Entry({ entry, children, ...context }: EntryProps & { children: ComponentChildren }) {
  const { id, subject, author, time, appliedAt, changes, findings, heldBecause, isOnBranch } = entry;
  const [icon, tone, meaning] = LOOKS[entry.status];
  return (
    <li>
      <div class="standing">
        {children}
        <span class={`verdict ${tone}`} title={meaning}>
          <Icon name={icon} />
          {sentence(entry.status)}
        </span>
      </div>
      <div class="about">
        <p>
          <strong>{subject ?? (entry.commit ? 'A commit that git no longer has' : 'The files on disk')}</strong>
        </p>
        <p class="muted small">
          <CommitLink commit={id} />
          {author && (
            <>
              {' '}
              · {author}, <Ago at={time} />
            </>
          )}
          {appliedAt && (
            <>
              {' '}
              · applied <Ago at={appliedAt} />
            </>
          )}
          {changes && ` · ${changeSummary(changes) || 'no task changes'}`}
          {!isOnBranch && ' · not on the branch'}
        </p>
        {heldBecause && <p>{sentence(heldBecause)}.</p>}
        {findings.total > 0 && <Findings findings={findings.items} />}
        {findings.total > findings.items.length && (
          <p class="muted small">and {plural(findings.total - findings.items.length, 'more problem')}</p>
        )}
        {changes && <Changes changes={changes} />}
      </div>
      <Actions entry={entry} {...context} />
    </li>
  );
}

function Actions({ entry, task, isPresent }: EntryProps) {
  const { commit, changes, isHead, heldBecause } = entry;
  const { held, pinned } = status.value?.revision ?? {};
  if (entry.status === 'held' && isHead && held)
    return (
      <div class="tools">
        <ApproveButton revision={held} why={heldBecause} />
      </div>
    );
  if (!commit || !changes || !may('operator') || entry.status === 'rejected' || entry.status === 'held') return null;
  return (
    <div class="tools">
      {!task && !(pinned && entry.status === 'running') && <PinButton commit={commit} />}
      {!isPresent && (
        <a class="button" href={href('edit', { op: 'rollback', to: commit, id: task })}>
          Roll back to this
        </a>
      )}
    </div>
  );
}
