import type { Logger } from 'pino';
import { Refusal } from '../channels/channel.ts';
import { withinDeadline } from '../net/deadline.ts';
import type { NameResolver } from '../net/name-resolver.ts';
import { messageOf, UsageError } from '../text/errors.ts';
import { printable, shortCommit, shorten } from '../text/words.ts';
import { sleep, type Clock } from '../time/clock.ts';
import { MINUTE, SECOND } from '../time/duration.ts';

export type CommitState = 'applied' | 'rejected' | 'waiting';

export interface Forge {
  url: string;
  headers: Record<string, string>;
  body(state: CommitState, description: string): object;
}

const CONTEXT = 'watchbill';
const ATTEMPTS = 5;
/** GitHub takes 140 characters, and none outside the Basic Multilingual Plane. */
const LONGEST_DESCRIPTION = 139;

/** `url` is the repository in the forge's API. Gitea and Forgejo speak as GitHub does. */
export function forgeAt(url: string, token: string | undefined): Forge {
  const base = url.replace(/\/+$/, '');
  const isGitLab = /^https?:\/\/.+\/api\/v4\/projects\/[^/]+$/.test(base);
  if (!URL.canParse(base) || !(isGitLab || /^https?:\/\/.+\/repos\/[^/]+\/[^/]+$/.test(base))) {
    throw new UsageError(
      '--forge-api must be like https://api.github.com/repos/OWNER/NAME or https://gitlab.com/api/v4/projects/ID',
    );
  }
  if (!token) throw new UsageError('--forge-api needs a token in WATCHBILL_FORGE_TOKEN');
  const states = { applied: 'success', rejected: isGitLab ? 'failed' : 'failure', waiting: 'pending' };
  return {
    url: base,
    headers: isGitLab ? { 'PRIVATE-TOKEN': token } : { Authorization: `Bearer ${token}` },
    body: (state, description) => ({ state: states[state], description, [isGitLab ? 'name' : 'context']: CONTEXT }),
  };
}

/** Posts in order, and holds nothing else up. A status that is lost is posted again at the next start. */
export class CommitStatuses {
  readonly #forge: Forge;
  readonly #surroundings: { clock: Clock; log: Logger; resolver: NameResolver };
  #posting = Promise.resolve();

  constructor(forge: Forge, surroundings: { clock: Clock; log: Logger; resolver: NameResolver }) {
    this.#forge = forge;
    this.#surroundings = surroundings;
  }

  post(commit: string | null, state: CommitState, text: string): void {
    if (commit === null) return;
    const description = shorten(printable(text).replace(/[\u{10000}-\u{10ffff}]/gu, '?'), LONGEST_DESCRIPTION);
    this.#posting = this.#posting.then(() => this.#deliver(commit, this.#forge.body(state, description)));
  }

  async #deliver(commit: string, body: object): Promise<void> {
    const { clock, log } = this.#surroundings;
    const request = { url: `${this.#forge.url}/statuses/${commit}`, headers: this.#forge.headers };
    const { postJson } = await import('../channels/post-json.ts');
    for (let attempt = 1; ; attempt++) {
      try {
        return await withinDeadline(this.#surroundings, 15 * SECOND, (network) => postJson(request, body, network));
      } catch (error) {
        const { affectsChannel: mayPass = true, retryAfterMs = 0 } = error instanceof Refusal ? error : {};
        if (!mayPass || attempt === ATTEMPTS)
          return log.warn({ commit }, `could not set the status of ${shortCommit(commit)}: ${messageOf(error)}`);
        const wait = Math.min(Math.max(retryAfterMs, SECOND * 2 ** (attempt - 1)), 5 * MINUTE);
        await sleep(clock, wait);
      }
    }
  }
}
