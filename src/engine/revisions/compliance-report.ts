import type { Finding } from '../../config/finding.ts';
import type { LoadedTask } from '../../config/load-tasks.ts';
import type { LoadedConfig } from '../../config/loader.ts';
import { credentialRedactor, credentialsOfTask } from '../../lint/credentials.ts';
import { customRules } from '../../lint/custom.ts';
import { lint, type Violation } from '../../lint/lint.ts';
import { RULES } from '../../lint/registry.ts';
import { cut, type Cut } from '../../text/cut.ts';
import { shorten } from '../../text/words.ts';
import { DAY } from '../../time/duration.ts';

export interface Tally {
  tasks: number;
  tasksWithFindings: number;
  errors: number;
  warnings: number;
}

export interface RuleTally {
  rule: string;
  severity: Finding['severity'];
  description: string;
  findings: number;
  /** Those that break it. */
  tasks: number;
}

export interface OwnerTally extends Tally {
  owner: string | null;
}

export interface Waiver {
  task: string;
  owner: string | null;
  rule: string;
  reason: string;
  /** The last day (UTC) on which it holds. */
  expires: string;
  /** 0 on that day, and negative after it. */
  daysLeft: number;
}

/** Each list starts with what most needs attention. */
export interface ComplianceReport {
  totals: Tally;
  rules: Cut<RuleTally>;
  owners: Cut<OwnerTally>;
  waivers: Cut<Waiver> & { expired: number };
}

const MOST_ROWS = 500;
const LONGEST_TEXT = 500;

export function complianceReport(config: LoadedConfig, now: number): ComplianceReport {
  const violations = lint(config, now);
  return {
    totals: tally(config.tasks, violations),
    rules: cut(byRule(config, violations), MOST_ROWS),
    owners: cut(byOwner(config.tasks, violations), MOST_ROWS),
    waivers: waiversOf(config.tasks, now),
  };
}

export function ownerOf(task: LoadedTask | undefined): string | null {
  return task?.spec.owner?.primary || null;
}

function tally(tasks: LoadedTask[], violations: Violation[]): Tally {
  const errors = violations.filter(({ severity }) => severity === 'error').length;
  return { tasks: tasks.length, tasksWithFindings: tasksIn(violations), errors, warnings: violations.length - errors };
}

function tasksIn(violations: Violation[]): number {
  return new Set(violations.flatMap(({ task }) => task ?? [])).size;
}

function byRule({ settings }: LoadedConfig, violations: Violation[]): RuleTally[] {
  const descriptions = new Map(
    [...RULES, ...customRules(settings.settings)].map((rule) => [rule.id, rule.description]),
  );
  const tallies = [...grouped(violations, ({ rule }) => rule)].map(([rule, own]) => ({
    rule,
    severity: own[0].severity,
    description: shorten(descriptions.get(rule) ?? '', LONGEST_TEXT),
    findings: own.length,
    tasks: tasksIn(own),
  }));
  return tallies.toSorted((a, b) => order(a.severity, b.severity) || b.findings - a.findings || order(a.rule, b.rule));
}

function byOwner(tasks: LoadedTask[], violations: Violation[]): OwnerTally[] {
  const [owned, found] = [grouped(tasks, ownerOf), grouped(violations, ({ task }) => ownerOf(task))];
  return [...new Set([...owned.keys(), ...found.keys()])]
    .map((owner) => ({ owner, ...tally(owned.get(owner) ?? [], found.get(owner) ?? []) }))
    .toSorted((a, b) => b.errors - a.errors || b.warnings - a.warnings || order(a.owner ?? '', b.owner ?? ''));
}

function waiversOf(tasks: LoadedTask[], now: number): ComplianceReport['waivers'] {
  const today = Math.floor(now / DAY);
  const all = tasks.flatMap((task) => {
    // Of two for one rule, the later one counts.
    const sorted = task.spec.waivers?.toSorted((a, b) => order(a.expires, b.expires)) ?? [];
    const counting = new Map(sorted.map((waiver) => [waiver.rule, waiver])).values();
    return [...counting].map((waiver) => ({ ...waiver, task, daysLeft: Date.parse(waiver.expires) / DAY - today }));
  });
  const soonestFirst = all.toSorted((a, b) => a.daysLeft - b.daysLeft || order(a.task.id, b.task.id));
  const shown = cut(soonestFirst, MOST_ROWS, ({ task, rule, reason, expires, daysLeft }) => {
    const hidden = credentialRedactor(credentialsOfTask(task.spec))(reason);
    return { task: task.id, owner: ownerOf(task), rule, reason: shorten(hidden, LONGEST_TEXT), expires, daysLeft };
  });
  return { ...shown, expired: all.filter(({ daysLeft }) => daysLeft < 0).length };
}

function grouped<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

function order(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
