/** What holds for every view: a lost runtime, a revision that is not applied, the engine's own troubles. */
import { clusterTroubles, engineTroubles } from '../../board/troubles.ts';
import { findingText } from '../../config/finding.ts';
import type { ClusterSummary } from '../../server/cluster.ts';
import type { StatusView } from '../../server/status.ts';
import { plural, shortCommit } from '../../text/words.ts';
import { sentence } from '../data/format.ts';
import { href, usePlace } from '../data/paths.ts';
import { loss, status } from '../data/runtime.ts';
import { ApproveButton, UnpinButton } from '../pages/revisions/actions.tsx';
import { ask } from '../ui/dialog.tsx';
import { Findings } from '../ui/findings.tsx';
import { Notice } from '../ui/layout.tsx';
import { Ago, Moment } from '../ui/time.tsx';

export function LostBanner() {
  if (loss.value === undefined) return null;
  const heardAt = status.value?.clock.now;
  return (
    <div class="lost">
      <Notice tone="bad" icon="broken">
        <strong>Lost the runtime.</strong> {sentence(loss.value)}, and may not be checking anything.{' '}
        {heardAt && (
          <>
            What you see is from <Moment at={heardAt} />.{' '}
          </>
        )}
        Trying again…
      </Notice>
    </div>
  );
}

export function Banners() {
  if (!status.value) return null;
  const troubles = engineTroubles(status.value);
  return (
    <>
      {status.value.cluster && <ClusterBanner {...status.value.cluster} />}
      <RevisionBanners {...status.value.revision} />
      {troubles.length > 0 && (
        <Notice tone="warn" icon="degraded">
          {troubles.map((trouble) => (
            <p>{sentence(trouble)}</p>
          ))}
        </Notice>
      )}
    </>
  );
}

function ClusterBanner(cluster: ClusterSummary) {
  const [here] = usePlace().parts;
  const troubles = clusterTroubles(cluster);
  if (troubles.length === 0) return null;
  const isBlind = cluster.unassigned > 0 || cluster.stalled.length > 0;
  const link = here !== 'cluster' && (
    <a class="button" href={href('cluster')}>
      See the cluster
    </a>
  );
  return (
    <Notice tone={isBlind ? 'bad' : 'warn'} icon={isBlind ? 'down' : 'degraded'} tools={link}>
      {troubles.map((trouble) => (
        <p>{sentence(trouble)}</p>
      ))}
    </Notice>
  );
}

function RevisionBanners({
  applied,
  appliedAt,
  desired,
  pinned,
  pin,
  held,
  heldBecause,
  findings,
}: StatusView['revision']) {
  const head = desired === null ? 'The config on disk' : `Revision ${shortCommit(desired)}`;
  const running = applied === null ? 'The last good config' : shortCommit(applied);
  const meanwhile = appliedAt === null ? 'Nothing is running.' : `${running} keeps running.`;
  const error = findings.find(({ severity }) => severity === 'error');
  const showFindings = (): void => ask({ title: `${head} was rejected`, body: <Findings findings={findings} /> });
  const changes = applied && desired && desired !== applied && (
    <a class="button" href={href('revisions/compare', { base: applied, head: desired })}>
      See what waits
    </a>
  );
  return (
    <>
      {error && (
        <Notice
          tone="bad"
          icon="down"
          tools={<button onClick={showFindings}>See {plural(findings.length, 'problem')}</button>}
        >
          <p>
            <strong>{head} was rejected.</strong> {meanwhile}
          </p>
          <p class="small clipped">{findingText(error)}</p>
        </Notice>
      )}
      {held !== null && (
        <Notice
          tone="warn"
          icon="paused"
          tools={
            <>
              {changes}
              <ApproveButton revision={held} why={heldBecause} />
            </>
          }
        >
          <strong>{head} is held until it is approved:</strong> {heldBecause}. {meanwhile}
        </Notice>
      )}
      {pinned !== null && (
        <Notice
          tone="info"
          icon="pin"
          tools={
            <>
              {changes}
              <UnpinButton />
            </>
          }
        >
          <strong>Pinned to {shortCommit(pinned)}</strong> by {pin?.actor}, <Ago at={pin?.since} />
          {pin?.reason && `: ${pin.reason}`}. No commit is applied until it is unpinned.
        </Notice>
      )}
    </>
  );
}
