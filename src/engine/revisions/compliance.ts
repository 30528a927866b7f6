/** The policy's verdict, as the runtime needs it. */
import type { Finding } from '../../config/finding.ts';
import type { LoadedTask } from '../../config/load-tasks.ts';
import type { LoadedConfig } from '../../config/loader.ts';
import { lint, placed } from '../../lint/lint.ts';
import { DAY } from '../../time/duration.ts';
import { complianceReport, ownerOf, type ComplianceReport } from './compliance-report.ts';

export interface Enforced {
  findings: Finding[];
  /** Each error had a waiver, which has expired. */
  wereAllWaived: boolean;
}

export interface LintCounts {
  errors: number;
  warnings: number;
}

export interface FindingQuery {
  offset: number;
  limit: number;
  task?: string | undefined;
  rule?: string | undefined;
  /** Null asks for the findings that have none. */
  owner?: string | null | undefined;
}

export interface FindingPage {
  findings: Finding[];
  isLast: boolean;
}

const MOST_FINDINGS = 1000;

export function enforcedErrors(config: LoadedConfig, now: number): Enforced | undefined {
  if (!config.settings.settings.policy?.enforce) return undefined;
  const errors = lint(config, now).filter(({ severity }) => severity === 'error');
  if (errors.length === 0) return undefined;
  return {
    findings: placed(errors.slice(0, MOST_FINDINGS), config),
    wereAllWaived: errors.every(({ task, rule }) => task?.spec.waivers?.some((waiver) => waiver.rule === rule)),
  };
}

/** Keeps only the report: a large config with no policy has several findings a task, and few people ask for them. */
export class Compliance {
  readonly #config: LoadedConfig;
  /** Waivers expire by the day. */
  #made: { day: number; report: ComplianceReport } | undefined;

  constructor(config: LoadedConfig) {
    this.#config = config;
  }

  counts(now: number): LintCounts {
    const { errors, warnings } = this.report(now).totals;
    return { errors, warnings };
  }

  /** Made with the counts, so asking for it keeps no new commit waiting. */
  report(now: number): ComplianceReport {
    const day = Math.floor(now / DAY);
    if (this.#made?.day !== day) this.#made = { day, report: complianceReport(this.#config, now) };
    return this.#made.report;
  }

  findings({ offset, limit, task, rule, owner }: FindingQuery, now: number): FindingPage {
    const isWanted = (each: LoadedTask | undefined): boolean =>
      (task === undefined || task === each?.id) && (owner === undefined || owner === ownerOf(each));
    const wanted = lint(this.#config, now, isWanted).filter(
      (each) => (rule ?? each.rule) === each.rule && isWanted(each.task),
    );
    const findings = placed(wanted.slice(offset, offset + limit), this.#config);
    return { findings, isLast: offset + limit >= wanted.length };
  }
}
