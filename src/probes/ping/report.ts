/** Reads what iputils, BusyBox and the BSDs print. Exit codes are no help: they disagree on them. */
import { brokenTask, Failure } from '../../net/failure.ts';
import { quoted } from '../../net/inbox.ts';
import type { Redact } from '../../secrets/redact.ts';
import { HOW_TO_PERMIT, type Printed } from './program.ts';

export interface Report {
  sent: number;
  received: number;
  rtt: { min: number; avg: number; max: number } | undefined;
  /** Why requests were lost, where a router or the system said. */
  cause?: string | undefined;
}

const COUNTS = /^(\d{1,9}) packets transmitted, (\d{1,9}) (?:packets )?received/m;
const TIMES = /^(?:rtt|round-trip) min\/avg\/max\S* = (\d+(?:\.\d*)?)\/(\d+(?:\.\d*)?)\/(\d+(?:\.\d*)?)/m;
const NO_WAY =
  /(?:destination )?(?:host|net|network|port|address) (?:is )?(?:unreachable|prohibited|down)|destination unreachable|no route to host|time to live exceeded|time exceeded|packet filtered|message too long|(?:cannot|can't) assign requested address|address not available/i;

/** Throws a {@link Failure} when ping got nowhere. */
export function reportOf({ stdout, stderr, wasInterrupted }: Printed, address: string, redact: Redact): Report {
  const cause = NO_WAY.exec(`${stderr}\n${stdout}`)?.[0].toLowerCase();
  const [, sent = 0, received = 0] = COUNTS.exec(stdout)?.map(Number) ?? [];
  const [, min, avg = 0, max = 0] = TIMES.exec(stdout)?.map(Number) ?? [];
  // A firewall on this machine: the requests never left, which says nothing of the target.
  const isForbidden = /not permitted|permission denied/i.test(stderr) && received === 0;
  const said = quoted(stderr.trim() || stdout.trim(), redact);
  if (isForbidden && sent > 0) throw brokenTask(`this machine does not let ping send to ${address}: ${said}`);
  if (sent > 0) {
    const rtt = received > 0 && min !== undefined ? { min, avg, max } : undefined;
    // The BSDs count a forged or broadcast reply too.
    return { sent, received: Math.min(sent, received), rtt, cause };
  }
  if (isForbidden) throw brokenTask(`ping is not permitted: ${HOW_TO_PERMIT}. It said ${said}`);
  if (cause) throw new Failure('target', 'transient', `${address}: ${cause}`);
  if (/too many open files|cannot allocate memory/i.test(stderr))
    throw new Failure('engine', 'transient', `ping is out of file descriptors or memory: ${said}`);
  if (wasInterrupted) throw new Failure('task', 'transient', 'ping had no time to report: raise the timeout');
  throw brokenTask(`ping gave no statistics, and said ${said}`);
}
