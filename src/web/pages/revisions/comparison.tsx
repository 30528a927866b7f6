import type { ComparisonView } from '../../../server/revision-comparison.ts';
import { shortCommit } from '../../../text/words.ts';
import { SLOWLY, useLive } from '../../data/live.ts';
import { withQuery } from '../../data/paths.ts';
import { PlanView } from '../../ui/changes.tsx';
import { Findings } from '../../ui/findings.tsx';
import { Loaded } from '../../ui/layout.tsx';

/** With no base, it shows what the head did. With no head, the branch's. */
export function Comparison({ base, head }: { base: string | undefined; head: string | undefined }) {
  const live = useLive<ComparisonView>(withQuery('revisions/compare', { base, head }), SLOWLY);
  return (
    <Loaded live={live}>
      {(plan) => (
        <>
          {plan.validBase && (
            <p class="empty">The base is not valid, so this starts from {shortCommit(plan.validBase)}.</p>
          )}
          {plan.findings.items.some(({ severity }) => severity === 'error') ? (
            <p class="empty">{shortCommit(plan.head)} is not valid, so it changes nothing.</p>
          ) : (
            <PlanView plan={plan} />
          )}
          <Findings findings={plan.findings.items} />
        </>
      )}
    </Loaded>
  );
}
