import type { FastifyInstance } from 'fastify';
import { Answers } from '../engine/revisions/answers.ts';
import type { Side } from '../engine/revisions/history-thread.ts';
import type { PastRevisions } from '../engine/revisions/past.ts';
import type { CutPlan } from '../plan/cut.ts';
import { printable } from '../text/words.ts';
import { DAY } from '../time/duration.ts';
import { HttpError, type Parts } from './parts.ts';
import { sequenceIn, storedId } from './revision-view.ts';

export interface ComparisonView extends CutPlan {
  /** Full commit ids, or the ids that the timeline gives to revisions of files on disk. */
  base: string;
  head: string;
  /** When the base is not valid, the last commit before it that is. The plan starts from there. */
  validBase: string | null;
}

interface Found {
  id: string;
  /** A stored revision is large, so it is read only when its turn has come. */
  read(): Promise<Side | undefined>;
}

/** Not an option, an exclusion, a path or a search, all of which git would take. */
const REVISION_NAME = /^[^-^:\s\p{Cc}][^:\s\p{Cc}]*$/u;
const MOST_PLANS = 10;
/** What comes before the first revision. */
const NOTHING: Found = { id: '', read: () => Promise.resolve({ settings: {}, tasks: [] }) };

export function comparisonRoute(api: FastifyInstance, parts: Parts, past: PastRevisions): void {
  const { source, reconciler, store, clock } = parts;
  const plans = new Answers<ComparisonView>(MOST_PLANS);

  const find = async (name: string): Promise<Found> => {
    const snapshot = REVISION_NAME.test(name) ? await source.find?.(name) : undefined;
    if (snapshot) return { id: snapshot.commit, read: () => Promise.resolve(snapshot) };
    const sequence = sequenceIn(name);
    const stored = sequence === undefined ? await store.revisions.locate(name) : { sequence, commit: name };
    if (!stored || stored.sequence > (reconciler.status.applied?.sequence ?? 0)) return unknown(name);
    return { id: stored.commit, read: () => store.revisions.at(stored.sequence) };
  };
  const before = async ({ id }: Found): Promise<Found> => {
    const sequence =
      sequenceIn(id) ?? ((await source.find?.(id)) ? undefined : (await store.revisions.locate(id))?.sequence);
    if (sequence !== undefined) return sequence > 1 ? find(storedId(sequence - 1)) : NOTHING;
    return (await source.find?.(`${id}^`)) ? find(`${id}^`) : NOTHING;
  };
  const headName = (): string => {
    const { desired, applied } = reconciler.status;
    return source.find || !applied ? (desired ?? 'HEAD') : storedId(applied.sequence);
  };

  const name = { type: 'string', minLength: 1, maxLength: 200 };
  const schema = {
    summary: 'The plan from one revision to another',
    querystring: { type: 'object', properties: { base: name, head: name } },
  };
  api.get<{ Querystring: { base?: string; head?: string } }>(
    '/v1/revisions/compare',
    { schema },
    async ({ query }): Promise<ComparisonView> => {
      const head = await find(query.head ?? headName());
      const base = await (query.base === undefined ? before(head) : find(query.base));
      const sideOf = async (found: Found): Promise<Side> => (await found.read()) ?? unknown(found.id);
      // Waivers and tasks expire by the day.
      return plans.to([base.id, head.id, Math.floor(clock.now() / DAY)], () =>
        past.read(async (call) => {
          const { plan, standIn = null } = await call.plan(await sideOf(base), await sideOf(head));
          return { base: base.id, head: head.id, validBase: standIn, ...plan };
        }),
      );
    },
  );
}

function unknown(name: string): never {
  throw new HttpError(404, `the runtime knows no revision ${printable(name)}`);
}
