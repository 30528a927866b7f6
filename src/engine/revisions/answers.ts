import { LRUCache } from 'lru-cache';
import { SECOND } from '../../time/duration.ts';

const FAILURE_STANDS_MS = 5 * SECOND;

/** Remembers answers by their question. Those who ask at once share the work, and a failure is soon tried again. */
export class Answers<Value> {
  readonly #answers: LRUCache<string, Promise<Value>>;

  constructor(most: number) {
    this.#answers = new LRUCache({ max: most });
  }

  /** `question` is JSON data, and holds all that the answer depends on. What `work` throws at once is not remembered. */
  to(question: unknown, work: () => Promise<Value>): Promise<Value> {
    const key = JSON.stringify(question);
    const known = this.#answers.get(key);
    if (known) return known;
    const answer = work();
    this.#answers.set(key, answer);
    answer.catch(() => this.#answers.set(key, answer, { ttl: FAILURE_STANDS_MS }));
    return answer;
  }
}
