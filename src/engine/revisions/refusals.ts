import type { Finding } from '../../config/finding.ts';
import { cutFindings, SUMMARY } from '../../plan/cut.ts';
import type { Journal } from '../../store/journal.ts';
import type { Cut } from '../../text/cut.ts';

export interface Refusal {
  commit: string;
  verdict: 'rejected' | 'held';
  /** Why it was rejected. */
  findings: Cut<Finding>;
  /** Why it was held. */
  reason: string | null;
}

const MOST_REFUSALS = 100;

/** The last heads that were rejected or held. Git cannot tell later: a valid commit may have lacked a signature. */
export class Refusals {
  /** Grows with each one. */
  version = 0;
  readonly #journal: Pick<Journal, 'putFacts'>;
  #byCommit: Map<string, Refusal>;

  constructor(journal: Pick<Journal, 'putFacts'>, stored: Refusal[] = []) {
    this.#journal = journal;
    this.#byCommit = new Map(stored.map((refusal) => [refusal.commit, refusal]));
  }

  of(commit: string): Refusal | undefined {
    return this.#byCommit.get(commit);
  }

  add(commit: string | null, why: { verdict: Refusal['verdict']; findings?: Finding[]; reason?: string }): void {
    if (commit === null) return;
    const { verdict, findings = [], reason = null } = why;
    this.#byCommit.delete(commit);
    this.#byCommit.set(commit, { commit, verdict, findings: cutFindings(findings, SUMMARY), reason });
    this.#byCommit = new Map([...this.#byCommit].slice(-MOST_REFUSALS));
    this.version++;
    this.#journal.putFacts({ refusals: [...this.#byCommit.values()] });
  }
}
