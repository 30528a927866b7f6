import { redactor, type Redact } from '../secrets/redact.ts';
import type { Vault } from '../secrets/vault.ts';
import { messageOf } from '../text/errors.ts';
import { printable } from '../text/words.ts';
import type { Clock } from '../time/clock.ts';
import { withinDeadline } from './deadline.ts';
import type { NameResolver } from './name-resolver.ts';
import type { Network } from './tcp.ts';

export interface Outside {
  clock: Clock;
  resolver: NameResolver;
  vault: Pick<Vault, 'reveal'>;
}

/** Gives the work a deadline, and the spec with its secrets filled in. What it rejects with is fit to show. */
export async function withSecrets<Spec, T>(
  outside: Outside,
  spec: Spec,
  ms: number,
  work: (spec: Spec, network: Network, redact: Redact) => Promise<T>,
): Promise<T> {
  let redact: Redact = printable;
  try {
    return await withinDeadline(outside, ms, async (network) => {
      const { value, secrets } = await outside.vault.reveal(spec);
      const hide = redactor(secrets);
      redact = (text) => printable(hide(text));
      return work(value, network, redact);
    });
  } catch (error) {
    // oxlint-disable-next-line preserve-caught-error -- the cause may hold a secret
    throw new Error(redact(messageOf(error)));
  }
}
