import type { MarksView, MarkView } from '../../server/revision-marks.ts';
import { SLOWLY, useLive } from '../data/live.ts';
import { withQuery } from '../data/paths.ts';
import { useRange } from './range.tsx';

/** The commits that were applied in the page's range. */
export function useMarks(task?: string): MarkView[] {
  const query = { ...useRange().query, task, limit: 500 };
  return useLive<MarksView>(withQuery('revisions/applied', query), SLOWLY).data?.items ?? [];
}
