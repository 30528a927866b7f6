import type { ComponentChildren } from 'preact';
import { shortCommit } from '../../../text/words.ts';
import { call, may } from '../../data/api.ts';
import { sentence } from '../../data/format.ts';
import { status } from '../../data/runtime.ts';
import { ask, ReasonField } from '../../ui/dialog.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Comparison } from './comparison.tsx';

/** Each of these changes what runs at once, so each first shows how. */
function confirm(
  action: string,
  label: string,
  title: string,
  head: string | null | undefined,
  words: ComponentChildren,
  fields: { revision?: string },
): void {
  const base = status.value?.revision.applied;
  ask({
    title,
    body: (
      <>
        {words}
        {base && head && (
          <div class="preview" tabIndex={0} role="group" aria-label="What changes">
            <Comparison base={base} head={head} />
          </div>
        )}
      </>
    ),
    action: {
      label,
      async submit(field) {
        await call('POST', `revision/${action}`, { body: { ...fields, reason: field('reason') || undefined } });
        return undefined;
      },
    },
  });
}

export function PinButton({ commit }: { commit: string }) {
  const words = (
    <>
      <p>The runtime runs this revision from now on, and applies no commit until it is unpinned. Git is not touched.</p>
      <ReasonField />
    </>
  );
  const start = (): void => confirm('pin', 'Pin', `Pin to ${shortCommit(commit)}`, commit, words, { revision: commit });
  return may('operator') ? (
    <button onClick={start}>
      <Icon name="pin" />
      Pin
    </button>
  ) : null;
}

export function UnpinButton() {
  const words = <p>The runtime follows its branch again, starting with the head.</p>;
  const start = (): void => confirm('unpin', 'Unpin', 'Unpin', status.value?.revision.desired, words, {});
  return may('operator') ? <button onClick={start}>Unpin</button> : null;
}

export function ApproveButton({ revision, why }: { revision: string; why: string | null }) {
  const words = <p>{sentence(why ?? '')}. Once it is approved, what it removes is no longer checked.</p>;
  const start = (): void =>
    confirm('approve', 'Approve', `Approve ${shortCommit(revision)}`, revision, words, { revision });
  return may('admin') ? (
    <button class="primary" onClick={start}>
      Approve
    </button>
  ) : null;
}
