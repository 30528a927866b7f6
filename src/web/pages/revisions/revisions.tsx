import { useState } from 'preact/hooks';
import { href } from '../../data/paths.ts';
import { status } from '../../data/runtime.ts';
import { PageHead } from '../../ui/layout.tsx';
import { Timeline, type Picked } from './timeline.tsx';

export function RevisionsPage() {
  const [picked, setPicked] = useState<Picked[]>([]);
  const [older, newer] = picked.toSorted((a, b) => a.order - b.order);
  const source = status.value?.source;
  return (
    <>
      <PageHead title="Revisions">
        <a
          class={newer ? 'button primary' : 'button'}
          href={href('revisions/compare', newer && { base: older?.id, head: newer.id })}
        >
          {newer ? 'Compare the two' : 'Compare…'}
        </a>
      </PageHead>
      {source && (
        <p class="muted">
          Commits that changed the config in {source.location}
          {source.branch && `, on ${source.branch}`}. Tick two to compare them.
        </p>
      )}
      <div class="card">
        <Timeline picking={{ picked, setPicked }} />
      </div>
    </>
  );
}
