import type { Explanation } from '../../../server/explain.ts';
import { listed, plural } from '../../../text/words.ts';
import { formatDuration } from '../../../time/duration.ts';
import { Card, Facts, OutsideLink } from '../../ui/layout.tsx';
import { TaskLink } from '../../ui/links.tsx';
import { Timeline } from '../revisions/timeline.tsx';

export function Documentation({ task, definition, alerting, kind }: Explanation) {
  const { description, docs, runbook, every, cron, timezone = 'UTC', expect, warnIf, dependsOn, expires } = definition;
  const { policy, receivers } = alerting;
  const unwritten = (field: string) => (
    <span class="muted">
      Not written. Add <code>{field}</code> to the task.
    </span>
  );
  const conditions = (all: string[] | undefined) => all?.length && all.map((each) => <code class="line">{each}</code>);
  return (
    <>
      <div class="columns">
        <Card title="What it checks">
          <Facts
            facts={[
              ['Purpose', description ?? unwritten('description')],
              ['Source', docs?.source ?? unwritten('docs.source')],
              ['Logic', docs?.logic ?? unwritten('docs.logic')],
              ['Runbook', runbook ? <OutsideLink to={runbook} /> : unwritten('runbook')],
              [
                'Schedule',
                <>
                  {kind},{' '}
                  {cron ? (
                    <>
                      <code>{cron}</code> in {timezone}
                    </>
                  ) : (
                    `every ${every}`
                  )}
                </>,
              ],
              ['Ping URL', task.pingUrl && <code class="line">{task.pingUrl}</code>],
              [
                'Depends on',
                dependsOn?.length
                  ? dependsOn.map((id, i) => (
                      <>
                        {i > 0 && ', '}
                        <TaskLink id={id} />
                      </>
                    ))
                  : null,
              ],
              ['Expires', expires],
              ['File', <code>{task.file}</code>],
            ]}
          />
        </Card>
        <Card title="When it alerts, and whom">
          <Facts
            facts={[
              ['Must hold', conditions(expect) || 'What its probe asks by default'],
              ['Degraded if', conditions(warnIf) || null],
              [
                'Alerts',
                policy.enabled
                  ? `After ${plural(policy.after, 'bad run')} in a row; ends after ${plural(policy.recoverAfter, 'good run')}`
                  : 'Never: its alerts are off',
              ],
              [
                'Reminds',
                policy.enabled && policy.remind
                  ? `Every ${formatDuration(policy.remind)} until it is acknowledged`
                  : null,
              ],
              ['Owner', task.owner?.primary ?? unwritten('owner.primary')],
              [
                'Backup',
                task.owner?.backup &&
                  `${task.owner.backup}${policy.escalateAfter ? `, paged after ${formatDuration(policy.escalateAfter)}` : ''}`,
              ],
              ['Critical goes to', policy.enabled && (listed(receivers.critical, 'and') || 'Nobody')],
              ['Warnings go to', policy.enabled && (listed(receivers.warning, 'and') || 'Nobody')],
            ]}
          />
        </Card>
      </div>
      <Card title="Change history">
        <Timeline task={task.id} />
      </Card>
    </>
  );
}
