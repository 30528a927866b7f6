import type { TimelineView } from '../../../server/revision-timeline.ts';
import { shortCommit } from '../../../text/words.ts';
import { SLOWLY, useLive } from '../../data/live.ts';
import { href, usePlace } from '../../data/paths.ts';
import { Field } from '../../ui/dialog.tsx';
import { Card, PageHead } from '../../ui/layout.tsx';
import { Comparison } from './comparison.tsx';

export function ComparePage() {
  const place = usePlace();
  const [base, head] = [place.get('base'), place.get('head')];
  const recent = useLive<TimelineView>('revisions', SLOWLY).data?.items ?? [];
  const nameOf = (name: string): string => {
    const subject = recent.find(({ id }) => id === name)?.subject;
    return `${/^[0-9a-f]{40,}$/.test(name) ? shortCommit(name) : name}${subject ? ` (${subject})` : ''}`;
  };
  const end = head ? nameOf(head) : 'the head';
  const submit = (form: HTMLFormElement): void => {
    const [from, to] = [...form.querySelectorAll('input')].map(({ value }) => value.trim() || null);
    place.change({ base: from, head: to });
  };
  return (
    <>
      <PageHead title="Compare revisions">
        <a class="button" href={href('revisions')}>
          All revisions
        </a>
      </PageHead>
      <form
        class="compare"
        key={`${base} ${head}`}
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <Field label="From">
          <input list="recent" defaultValue={base} placeholder="the revision before" maxLength={200} />
        </Field>
        <Field label="To">
          <input list="recent" defaultValue={head} placeholder="the head" maxLength={200} />
        </Field>
        <datalist id="recent">
          {recent.map(({ id, subject }) => (
            <option value={shortCommit(id)}>{subject}</option>
          ))}
        </datalist>
        <button class="primary">Compare</button>
        {base && head && (
          <a class="button" href={place.hrefWith({ base: head, head: base })}>
            Swap
          </a>
        )}
      </form>
      <Card title={base ? `From ${nameOf(base)} to ${end}` : `What ${end} changed`}>
        <Comparison base={base} head={head} />
      </Card>
    </>
  );
}
