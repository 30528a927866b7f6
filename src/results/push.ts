/** One request to a sink, and what came of it. Its runs are each in JSON. */
import { refusalBy, request, type Answer } from '../channels/http.ts';
import type { Network } from '../net/tcp.ts';
import type { HttpSinkSpec } from './schema.ts';

export interface Receipt {
  /** `done` moves the cursor past the runs. `split` asks for them in smaller batches, and `later` for them as they are. */
  next: 'done' | 'split' | 'later';
  /** How many of the runs that are done it refused for good. */
  lost?: number;
  /** What the sink said, if that is of note. It may hold secrets. */
  reason?: string | undefined;
  retryAfterMs?: number | undefined;
}

export const TOO_LARGE = 413;

/** For an answer that is not 2xx: the runs are kept. */
export function keptAfter(answer: Answer, runs: string[], words?: unknown[]): Receipt {
  const { message, retryAfterMs } = refusalBy('the sink', answer, { words });
  return { next: answer.status === TOO_LARGE && runs.length > 1 ? 'split' : 'later', reason: message, retryAfterMs };
}

export async function pushHttp({ format, ...spec }: HttpSinkSpec, runs: string[], network: Network): Promise<Receipt> {
  const content =
    format === 'jsonl'
      ? { contentType: 'application/x-ndjson', body: `${runs.join('\n')}\n` }
      : { body: `[${runs.join(',')}]` };
  const answer = await request({ ...spec, ...content, reads: 'refusals' }, network);
  return answer.isOk ? { next: 'done' } : keptAfter(answer, runs);
}
