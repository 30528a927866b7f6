import { useEffect, useMemo } from 'preact/hooks';
import type { EditResult } from '../../../server/edits.ts';
import { shortCommit } from '../../../text/words.ts';
import { href } from '../../data/paths.ts';
import { Code, Notice, OutsideLink } from '../../ui/layout.tsx';
import { Verdict } from '../../ui/verdict.tsx';

export function Outcome({ branch, commit, remote, pullRequestUrl, patch, patchName, pushError }: EditResult) {
  const file = useMemo(() => URL.createObjectURL(new Blob([patch], { type: 'text/x-patch' })), [patch]);
  useEffect(() => () => URL.revokeObjectURL(file), [file]);
  return (
    <>
      {pushError && (
        <Notice tone="warn" icon="degraded">
          The branch could not be made, so here is a patch: {pushError}
        </Notice>
      )}
      <div class="card welcome" role="status">
        <h2 class="section">
          <Verdict of="up">{branch ? 'Committed to a new branch' : 'The patch is ready'}</Verdict>
        </h2>
        {branch && commit ? (
          <p>
            <code>{shortCommit(commit)}</code> is on <code>{branch}</code> in {remote ?? "the runtime's repository"}. It
            takes effect when it is merged.
          </p>
        ) : (
          <>
            <p>Nothing has changed yet. Download it, and apply it in a clone of the config repository:</p>
            <Code label="The command that applies it">git am {patchName}</Code>
          </>
        )}
        <div class="tools">
          {pullRequestUrl && (
            <OutsideLink look="button primary" to={pullRequestUrl}>
              Open the pull request
            </OutsideLink>
          )}
          <a class={branch ? 'button' : 'button primary'} href={file} download={patchName}>
            Download the patch
          </a>
          <a class="button" href={href('')}>
            Back to the board
          </a>
        </div>
      </div>
    </>
  );
}
