import { shortCommit } from '../../text/words.ts';
import { href, taskPath } from '../data/paths.ts';

export function TaskLink({ id, name = id }: { id: string; name?: string }) {
  return (
    <a class="task-link" href={href(taskPath(id))}>
      {name}
    </a>
  );
}

export function WorkerLink({ name }: { name: string }) {
  return <a href={href(`cluster/workers/${encodeURIComponent(name)}`)}>{name}</a>;
}

export function commitHref(commit: string): string {
  return href('revisions/compare', { head: commit });
}

export function CommitLink({ commit }: { commit: string }) {
  return (
    <a class="commit" href={commitHref(commit)}>
      {shortCommit(commit)}
    </a>
  );
}

export function TagLinks({ tags }: { tags: Record<string, string> }) {
  return (
    <>
      {Object.entries(tags).map(([key, value]) => (
        <a class="tag" href={href('', { tag: `${key}=${value}` })}>
          {key}={value}
        </a>
      ))}
    </>
  );
}
