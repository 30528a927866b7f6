/** What the command line and the API both know of switches. */
import { DAY, MINUTE, SECOND } from '../../time/duration.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'];

export const MOST_RUNS = 1_000_000;

export interface Span {
  usual: number;
  longest: number;
}

export const TRACE_SPAN: Span = { usual: 15 * MINUTE, longest: DAY };

/** The profiles are the reply to a request, which clients and proxies give up on after a minute. */
export const PROFILE_SPAN: Span = { usual: 10 * SECOND, longest: 30 * SECOND };
