import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Notices } from '../alerts/notices.ts';
import { withSecrets, type Outside } from '../net/with-secrets.ts';
import type { Feed, SinkCursor } from '../store/feed.ts';
import { messageOf } from '../text/errors.ts';
import { plural } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import { HOUR, MINUTE, SECOND } from '../time/duration.ts';
import { pushOtlp } from './otlp.ts';
import { pushHttp, type Receipt } from './push.ts';
import type { SinkSpec } from './schema.ts';

export interface SinkParts extends Outside {
  log: Logger;
  notices: Pick<Notices, 'raise' | 'clear'>;
  store: { feed: Pick<Feed, 'read' | 'moveCursor'> };
}

export interface SinkStatus {
  name: string;
  /** The runs that it has yet to get. */
  behind: number;
  /** The runs that it will never get, since it was added. */
  lost: number;
  /** Why the last request failed, until one succeeds. */
  error: string | null;
}

/** The bytes are under the 1 MiB that nginx takes by default. */
const LARGEST_BATCH = { runs: 2500, bytes: 1_000_000 };
/** After a 413, batches grow back by this much each, so that one huge run does not keep them small. */
const REGROWTH = 1.05;
const SEND_TIMEOUT_MS = 30 * SECOND;
const LONGEST_BACKOFF_MS = 30 * SECOND;
const LONGEST_RETRY_AFTER_MS = HOUR;
const ANNOUNCE_AFTER_MS = 5 * MINUTE;

export function topicsOf(name: string): { failing: string; loss: string } {
  return { failing: `results ${name}`, loss: `results-lost ${name}` };
}

/** Pushes the feed to one sink, in order and one request at a time. */
export class Sink {
  readonly #parts: SinkParts;
  readonly #name: string;
  #spec: SinkSpec = {};
  #position: number;
  #lost: number;
  #head: number;
  #mostBytes = LARGEST_BATCH.bytes;
  /** Times are monotonic. */
  #trouble: { reason: string; since: number; failures: number } | undefined;
  #notBefore = 0;
  /** Why it would not have the last batch, or a part of it. */
  #rejection: string | undefined;
  #lastWarning: string | undefined;
  #draining: Promise<void> | undefined;
  #isStopped = false;

  constructor({ sink, position, lost }: SinkCursor, parts: SinkParts) {
    this.#parts = parts;
    this.#name = sink;
    this.#position = this.#head = position;
    this.#lost = lost;
  }

  get status(): SinkStatus {
    const behind = this.#head - this.#position;
    return { name: this.#name, behind, lost: this.#lost, error: this.#trouble?.reason ?? this.#rejection ?? null };
  }

  /** Sends all up to `head`, unless it has to wait. Resolves when it has no request under way. */
  wake(spec: SinkSpec, head: number): Promise<void> {
    if (!isDeepStrictEqual(spec, this.#spec)) [this.#notBefore, this.#mostBytes] = [0, LARGEST_BATCH.bytes];
    [this.#spec, this.#head] = [spec, Math.max(head, this.#head)];
    if (this.#trouble && this.#parts.clock.monotonic() - this.#trouble.since >= ANNOUNCE_AFTER_MS) {
      const text = `Watchbill cannot push results to ${this.#name}. It keeps them, and keeps trying: ${this.#trouble.reason}`;
      this.#parts.notices.raise(topicsOf(this.#name).failing, text);
    }
    return (this.#draining ??= this.#drain().finally(() => (this.#draining = undefined)));
  }

  stop(): void {
    this.#isStopped = true;
  }

  async #drain(): Promise<void> {
    while (!this.#isStopped && this.#position < this.#head && this.#parts.clock.monotonic() >= this.#notBefore)
      await this.#sendBatch().catch((error: unknown) => this.#backOff(messageOf(error)));
  }

  async #sendBatch(): Promise<void> {
    const { feed } = this.#parts.store;
    const { from, runs, bytes } = await feed.read(this.#position, this.#head, {
      runs: LARGEST_BATCH.runs,
      bytes: this.#mostBytes,
    });
    if (from > this.#position) await this.#moveTo(from, from - this.#position, 'it was too far behind');
    if (runs.length === 0) return;

    const spec = this.#spec;
    const receipt = await this.#push(spec, runs);
    const { next, lost = 0, reason, retryAfterMs } = receipt;
    // What the former URL answered must not keep the new one waiting.
    const isCurrent = isDeepStrictEqual(spec, this.#spec);
    if (next === 'split') this.#mostBytes = bytes / 2;
    if (next === 'later' && isCurrent) this.#backOff(reason ?? '', retryAfterMs);
    if (next !== 'done') return;
    this.#rejection = lost > 0 ? reason : undefined;
    await this.#moveTo(from + runs.length, lost, reason);
    this.#mostBytes = Math.min(this.#mostBytes * REGROWTH, LARGEST_BATCH.bytes);
    this.#recover();
    if (lost === 0 && reason !== undefined) this.#warn(reason);
  }

  #push(spec: SinkSpec, runs: string[]): Promise<Receipt> {
    return withSecrets(this.#parts, spec, SEND_TIMEOUT_MS, async ({ http, otlp }, network, redact) => {
      const receipt = await (http ? pushHttp(http, runs, network) : otlp && pushOtlp(otlp, runs, network));
      if (!receipt) throw new Error('it is neither an http nor an otlp sink');
      return { ...receipt, reason: receipt.reason && redact(receipt.reason) };
    }).catch((error: unknown) => ({ next: 'later', reason: messageOf(error) }));
  }

  async #moveTo(position: number, lost: number, reason = ''): Promise<void> {
    const { clock, notices, store } = this.#parts;
    this.#position = position;
    this.#lost += lost;
    if (lost > 0) {
      const text = `${this.#name} will never get ${plural(lost, 'result')}, and "watchbill status" counts any more: ${reason}`;
      const today = rfc3339(clock.now()).slice(0, 10);
      if (!notices.raise(topicsOf(this.#name).loss, `Watchbill's sink ${text}`, today)) this.#warn(reason);
    }
    await store.feed.moveCursor(this.#name, position, this.#lost);
  }

  #backOff(reason: string, retryAfterMs = 0): void {
    const now = this.#parts.clock.monotonic();
    const { since = now, failures = 0 } = this.#trouble ?? {};
    const wait = Math.min(SECOND * 2 ** failures, LONGEST_BACKOFF_MS) * (1 - Math.random() / 4);
    this.#notBefore = now + Math.max(wait, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
    this.#trouble = { reason, since, failures: failures + 1 };
    this.#warn(reason);
  }

  #recover(): void {
    const { log, notices } = this.#parts;
    notices.clear(topicsOf(this.#name).failing);
    if (!this.#trouble) return;
    log.info({ sink: this.#name }, `results reach ${this.#name} again`);
    [this.#trouble, this.#lastWarning] = [undefined, undefined];
  }

  #warn(reason: string): void {
    if (reason !== this.#lastWarning)
      this.#parts.log.warn({ sink: this.#name }, `results for ${this.#name}: ${reason}`);
    this.#lastWarning = reason;
  }
}
