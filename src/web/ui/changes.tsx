/** What a commit, a comparison or an edit does to the resolved tasks. */
import type { ComponentChildren } from 'preact';
import type { FieldChange } from '../../config/diff.ts';
import type { CutChanges, CutPlan } from '../../plan/cut.ts';
import type { Cut } from '../../text/cut.ts';
import { listed, plural } from '../../text/words.ts';
import { number } from '../data/format.ts';
import { Flag, type Tone } from './verdict.tsx';

export function changeSummary({ added, removed, renamed, changed, settings }: CutChanges): string {
  const counts = Object.entries({ added, changed, renamed, removed }).filter(([, { total }]) => total > 0);
  const parts = counts.map(([what, { total }]) => `${number(total)} ${what}`);
  return [...parts, ...(settings.total > 0 ? [plural(settings.total, 'setting')] : [])].join(', ');
}

function idsText({ items, total }: Cut<string>): string {
  return listed(total > items.length ? [...items, `${number(total - items.length)} more`] : items, 'and');
}

export function Changes({ changes: { added, removed, renamed, changed, settings } }: { changes: CutChanges }) {
  const unshown = renamed.total + changed.total - renamed.items.length - changed.items.length;
  return (
    <ul class="changes">
      {added.total > 0 && (
        <Change tone="good" what="added">
          {idsText(added)}
        </Change>
      )}
      {removed.total > 0 && (
        <Change tone="bad" what="removed">
          {idsText(removed)}
        </Change>
      )}
      {renamed.items.map(({ from, to, fields }) => (
        <Change tone="info" what="renamed">
          <strong>
            {from} → {to}
          </strong>
          <Fields fields={fields} />
        </Change>
      ))}
      {changed.items.map(({ id, fields }) => (
        <Change tone="info" what="changed">
          <strong>{id}</strong>
          <Fields fields={fields} />
        </Change>
      ))}
      {unshown > 0 && (
        <Change tone="info" what="changed">
          {plural(unshown, 'more task')}
        </Change>
      )}
      {settings.total > 0 && (
        <Change tone="plain" what="settings">
          <Fields fields={settings} />
        </Change>
      )}
    </ul>
  );
}

function Change({ tone, what, children }: { tone: Tone; what: string; children: ComponentChildren }) {
  return (
    <li>
      <Flag tone={tone}>{what}</Flag>
      <div>{children}</div>
    </li>
  );
}

function Fields({ fields: { items, total } }: { fields: Cut<FieldChange> }) {
  const text = (value: unknown): string => (typeof value === 'string' && value !== '' ? value : JSON.stringify(value));
  return (
    <>
      {items.map(({ path, from, to }) => (
        <code class="line">
          <span class="muted">{path}:</span> {from === null ? 'unset' : <del>{text(from)}</del>} →{' '}
          {to === null ? 'unset' : <ins>{text(to)}</ins>}
        </code>
      ))}
      {total > items.length && <p class="muted small">and {plural(total - items.length, 'more field')}</p>}
    </>
  );
}

export function PlanView({ plan }: { plan: Omit<CutPlan, 'findings'> }) {
  const { paging, checksPerSecond: load, isMassRemoval } = plan;
  const effects = [
    ...paging.items.flatMap(({ kind, name, starts, stops }) => [
      starts.total > 0 && `The ${kind} ${name} starts getting the alerts of ${idsText(starts)}.`,
      stops.total > 0 && `The ${kind} ${name} stops getting the alerts of ${idsText(stops)}.`,
    ]),
    paging.total > paging.items.length &&
      `Paging changes for ${number(paging.total - paging.items.length)} more people and channels.`,
    load.from !== load.to && `Checks a second go from ${number(load.from)} to ${number(load.to)}.`,
    isMassRemoval && 'It removes so many tasks that the runtime may hold it until it is approved.',
  ].filter(Boolean);
  return (
    <div class="plan">
      {changeSummary(plan) ? <Changes changes={plan} /> : <p class="muted">No task or setting changes.</p>}
      {effects.length > 0 && (
        <ul class="reasons muted">
          {effects.map((effect) => (
            <li>{effect}</li>
          ))}
        </ul>
      )}
    </div>
  );
}
