import type { Envelope } from '../../store/cluster/mail.ts';
import { pack, type Order } from '../letters.ts';
import type { Member } from './membership.ts';

/** A worker reads a letter in one turn of its loop, which must stay short. */
const ITEMS_PER_LETTER = 500;

/** Orders wait here for the transaction that stores the decisions behind them. */
export class Orders {
  readonly #bySession = new Map<string, { process: string; letters: Order[][]; items: number }>();
  readonly #onOrder: () => void;

  constructor(onOrder: () => void) {
    this.#onOrder = onOrder;
  }

  /** One of the same kind as the last is merged into it, so callers may give a task at a time. */
  add({ session, process }: Member, order: Order): void {
    let queue = this.#bySession.get(session);
    if (!queue) this.#bySession.set(session, (queue = { process, letters: [], items: Infinity }));
    if (queue.items++ >= ITEMS_PER_LETTER) {
      queue.items = 1;
      queue.letters.push([]);
    }
    const letter = queue.letters.at(-1) ?? [];
    if (!merge(letter.at(-1), order)) letter.push(order);
    this.#onOrder();
  }

  /** `first` goes ahead of all that these members have waiting. */
  take(first: [Member, Order][]): { orders: Envelope[]; processes: string[] } {
    const queues = [
      ...first.map(([{ session, process }, order]) => ({ session, process, letters: [[order]] })),
      ...Array.from(this.#bySession, ([session, queue]) => ({ session, ...queue })),
    ];
    this.#bySession.clear();
    return {
      orders: queues.flatMap(({ session, letters }) =>
        letters.map((each) => ({ recipient: session, body: pack(each) })),
      ),
      processes: [...new Set(queues.map(({ process }) => process))],
    };
  }
}

function merge(last: Order | undefined, next: Order): boolean {
  if (last?.kind !== next.kind || next.kind === 'keep') return false;
  if ('duties' in last && 'duties' in next) last.duties.push(...next.duties);
  else if ('ids' in last && 'ids' in next) last.ids.push(...next.ids);
  else if ('standings' in last && 'standings' in next) last.standings.push(...next.standings);
  else return false;
  return true;
}
