import type { FrontParts } from '../../server/front.ts';
import { isReading } from '../../server/route-terms.ts';
import { sleep } from '../../time/clock.ts';
import { SECOND } from '../../time/duration.ts';
import type { Node, NodeParts } from '../node.ts';
import { answerHere, type Answer, type Question } from './exchange.ts';
import { NotTaken, type Asker } from './relay.ts';

const ASK_AGAIN_MS = 100;
/** For a new manager to read the store. */
const TAKEOVER_MS = 4 * SECOND;

/** Finds who can answer a request that has come to this node. A request waits out an election. */
export class Desk {
  readonly #parts: NodeParts;
  readonly #node: Node;

  constructor(parts: NodeParts, node: Node) {
    this.#parts = parts;
    this.#node = node;
  }

  get front(): Omit<FrontParts, 'site' | 'proxy' | 'log' | 'clock'> {
    const { pool, worker, bag } = this.#parts;
    return {
      whyUnhealthy: () => {
        if (!pool.isTicking) return 'the scheduler is not ticking';
        return this.#management?.core.engine.watchdog.isTicking === false ? 'the watchdog is not ticking' : undefined;
      },
      whyUnready() {
        if (worker.isLeaving) return 'it is stopping';
        return worker.duties.brief.isApplied ? undefined : 'it has been given no revision';
      },
      ownServer: () => this.#management?.server,
      ask: (question, patienceMs) => this.#ask(question, patienceMs),
      isPingKey: (key) => worker.duties.brief.pingKeys.includes(key),
      keepPing(key, signal, at) {
        void bag.add({ kind: 'ping', key, signal, at });
        return bag.secure();
      },
    };
  }

  /** Undefined unless this node is the manager. */
  answerOwn(question: Question, asker?: Asker): Promise<Answer> | undefined {
    const management = this.#management;
    if (asker) management?.credentials.admitNode(asker.name, asker.token);
    return management && answerHere(management.server.server, question);
  }

  get #management() {
    return this.#parts.lease.isHeld ? this.#node.term?.management : undefined;
  }

  async #ask(question: Question, patienceMs = this.#parts.leaseMs + TAKEOVER_MS): Promise<Answer> {
    const { premises, identity, lease, relay, worker } = this.#parts;
    const { clock } = premises;
    // A ping changes something, whatever its method.
    const isRepeatable = isReading(question.method) && !question.url.includes('/ping/');
    for (
      const giveUpAt = clock.monotonic() + patienceMs;
      clock.monotonic() < giveUpAt;
      await sleep(clock, ASK_AGAIN_MS)
    ) {
      const [own, manager] = [this.answerOwn(question), lease.outlook?.manager];
      if (own) return own;
      if (worker.isAlone && !lease.isHeld)
        throw new Error(
          `${identity.name} cannot reach the database. It goes on checking its tasks, and alerts by itself`,
        );
      if (!manager || manager.process === identity.process || lease.failures > 0) continue;
      try {
        return await relay.ask(manager, question);
      } catch (error) {
        if (!isRepeatable && !(error instanceof NotTaken))
          throw new Error('the manager did not answer, so the change may or may not have been made', { cause: error });
      }
    }
    throw new Error('the cluster has no manager that answers: try again');
  }
}
