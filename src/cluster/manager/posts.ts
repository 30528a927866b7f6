import type { StoredPost } from '../../store/cluster/charge.ts';

/** The seat of a task that has no `locations`. */
export const ANYWHERE = '';
/** Begins the seat of a canary, which every worker runs. The worker's name follows. */
export const ON_WORKER = '@';

/** One place from which a task runs. Its `seat` is a location, or one of the two above. */
export interface Post extends StoredPost {
  /** Posts of one pool can go to the same workers. */
  pool: string;
  /** Set while its worker has been asked to let go. */
  to?: string | undefined;
  /** Whom it was taken from, while it waits for another. */
  takenFrom?: string | undefined;
  /** The execution before a commit, until its worker is seen to run the new one. */
  former?: string | undefined;
}

/** Every post, with counts by worker, and a record of which have changed. */
export class Posts {
  readonly #byTask = new Map<string, Post[]>();
  /** Under a pool and a worker, and under a worker alone. */
  readonly #counts = new Map<string, number>();
  readonly #vacant = new Set<Post>();
  #changed = new Set<string>();

  of(task: string): readonly Post[] {
    return this.#byTask.get(task) ?? [];
  }

  all(): Post[] {
    return [...this.#byTask.values()].flat();
  }

  get vacant(): ReadonlySet<Post> {
    return this.#vacant;
  }

  countOf(worker: string, pool?: string): number {
    return this.#counts.get(pool === undefined ? worker : `${worker} ${pool}`) ?? 0;
  }

  add(post: Post): Post {
    this.#byTask.set(post.task, [...this.of(post.task), post]);
    this.#count(post, 1);
    return post;
  }

  change(post: Post, changes: Partial<Post>): void {
    this.#count(post, -1);
    this.#count(Object.assign(post, changes), 1);
  }

  remove(post: Post): void {
    const others = this.of(post.task).filter((each) => each !== post);
    if (others.length > 0) this.#byTask.set(post.task, others);
    else this.#byTask.delete(post.task);
    this.#count(post, -1);
  }

  /** All the posts of each task that has changed since the call before. */
  takeChanged(): Map<string, StoredPost[]> {
    const changed = this.#changed;
    this.#changed = new Set();
    return new Map(Array.from(changed, (task) => [task, this.of(task).map(storedOf)]));
  }

  #count(post: Post, step: 1 | -1): void {
    const { task, worker, pool } = post;
    this.#changed.add(task);
    if (worker === null) this.#vacant[step > 0 ? 'add' : 'delete'](post);
    else for (const key of [worker, `${worker} ${pool}`]) this.#counts.set(key, (this.#counts.get(key) ?? 0) + step);
  }
}

function storedOf({ task, seat, worker, execution, basis, since }: Post): StoredPost {
  return { task, seat, worker, execution, basis, since };
}

/** The location of a seat, or the worker whose own it is. */
export function placeOf(seat: string): string {
  return seat.startsWith(ON_WORKER) ? seat.slice(ON_WORKER.length) : seat;
}
