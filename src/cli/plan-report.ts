import type { FieldChange } from '../config/diff.ts';
import { hasErrors } from '../config/finding.ts';
import { PRUNE_TRAILER } from '../config/removal.ts';
import { collapse, fullMessage } from '../lint/reporters/reporter.ts';
import { fieldChanges } from '../plan/changes.ts';
import type { Plan, Planned } from '../plan/plan.ts';
import type { ProbeComparison } from '../plan/probe.ts';
import type { Replay } from '../replay/result.ts';
import { replayHeadline, replayLines } from '../replay/wording.ts';
import { plural, printable, shorten, someOf } from '../text/words.ts';
import { findingBlock } from './findings.ts';
import { colors } from './output.ts';

const LONGEST_VALUE = 300;
/** A GitHub comment takes 65,536 characters. */
const LONGEST_MARKDOWN = 60_000;
const NO_CHANGES = 'No changes.';

export function fieldLines(fields: FieldChange[]): string[] {
  return fields.map(({ path, from, to }) => `    ${printable(path)}: ${shown(from)} → ${shown(to)}`);
}

function shown(value: unknown): string {
  if (value === null) return '(not set)';
  return shorten(
    printable(typeof value === 'string' && /^\S(.*\S)?$/.test(value) ? value : JSON.stringify(value)),
    LONGEST_VALUE,
  );
}

export function changeLines(plan: Pick<Plan, 'changed' | 'renamed'>): string[] {
  // A change to a template is the same for all its tasks, and is shown once.
  const alike = new Map<string, string[]>();
  for (const { id, fields } of plan.changed) {
    const lines = fieldLines(fields).join('\n');
    if (!alike.get(lines)?.push(id)) alike.set(lines, [id]);
  }
  return [
    ...[...alike].flatMap(([lines, ids]) => [`~ ${someOf(ids)}`, ...lines.split('\n')]),
    ...plan.renamed.flatMap(({ from, to, fields }) => [`~ ${from} is renamed to ${to}`, ...fieldLines(fields)]),
  ];
}

function taskLines({ plan, pairs }: Planned): string[] {
  return [
    ...changeLines(plan),
    ...pairs.flatMap(({ id, after }) => (after ? [] : `- ${id}`)),
    ...pairs.flatMap(({ id, before, after }) =>
      before || !after
        ? []
        : [
            `+ ${id}`,
            ...fieldChanges(undefined, after).map((field) => `    ${printable(field.path)}: ${shown(field.to)}`),
          ],
    ),
  ];
}

/** The part of a plan that says what changes. A line's first character says how. */
function sections(planned: Planned, probes: ProbeComparison[], replayed: string[]): string[][] {
  const { settings, paging, isMassRemoval } = planned.plan;
  const pagingLines = paging.flatMap(({ kind, name, starts, stops }) => {
    const who = printable(kind === 'channel' ? `the channel ${name}` : name);
    return [
      ...(stops.length > 0 ? [`- ${who} stops being paged for ${someOf(stops)}`] : []),
      ...(starts.length > 0 ? [`+ ${who} starts being paged for ${someOf(starts)}`] : []),
    ];
  });
  const probeLines = probes.flatMap(({ id, verdict, isRegression, after }) => [
    `${isRegression ? '!' : ' '} ${id} ${verdict}`,
    ...(after?.reason ? [`    ${printable(after.reason)}`] : []),
  ]);
  const hold = `! The runtime holds a removal this large until "watchbill approve", unless it returns to tasks that ran before or a commit has the trailer "${PRUNE_TRAILER}: yes".`;
  return [
    isMassRemoval ? [hold] : [],
    probeLines,
    replayed,
    pagingLines,
    settings.length > 0 ? ['~ settings', ...fieldLines(settings)] : [],
    taskLines(planned),
  ].filter((lines) => lines.length > 0);
}

function summary({
  added,
  removed,
  changed,
  renamed,
  settings,
  checksPerSecond: { from, to },
  findings,
}: Plan): string {
  const counts = {
    added: added.length - renamed.length,
    changed: changed.length,
    renamed: renamed.length,
    removed: removed.length - renamed.length,
  };
  const parts = Object.entries(counts).flatMap(([verb, count]) =>
    count > 0 ? `${plural(count, 'task')} ${verb}` : [],
  );
  if (settings.length > 0) parts.push(`${plural(settings.length, 'setting')} changed`);
  const rate = from === to ? '' : ` Checks per second: ${Number(from.toPrecision(5))} → ${Number(to.toPrecision(5))}.`;
  const refusal = hasErrors(findings) ? 'The runtime would reject this. ' : '';
  return parts.length === 0 ? refusal.trim() || NO_CHANGES : `${refusal}${parts.join(', ')}.${rate}`;
}

function closing({ plan }: Planned, replay: Replay | undefined): string {
  const words = summary(plan);
  return replay && (words !== NO_CHANGES || replay.tasks.length > 0) ? `${words} ${replayHeadline(replay)}` : words;
}

export function planText(planned: Planned, probes: ProbeComparison[] = [], replay?: Replay): string {
  const paints: Record<string, (text: string) => string> = {
    '+': colors.green,
    '-': colors.red,
    '~': colors.yellow,
    '!': colors.red,
  };
  const blocks = sections(planned, probes, replay ? replayLines(replay, { withReasons: true }) : [])
    .toReversed()
    .map((lines) => lines.map((line) => paints[line.charAt(0)]?.(line) ?? line).join('\n'));
  return [...blocks, ...collapse(planned.plan.findings).map(findingBlock), colors.bold(closing(planned, replay))].join(
    '\n\n',
  );
}

/** All text from the config stands in one code block, where it can be no link, mention or markup. */
export function planMarkdown(planned: Planned, probes: ProbeComparison[] = [], replay?: Replay): string {
  // A reason quotes what a target said, and more people can read a pull request than the runtime's history.
  const replayed = replay ? replayLines(replay, { withReasons: false }) : [];
  const findings = collapse(planned.plan.findings).map((each) =>
    printable(`! ${each.file}:${each.line}: ${fullMessage(each)}`),
  );
  const whole = [findings, ...sections(planned, probes, replayed)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
  const body =
    whole.length <= LONGEST_MARKDOWN ? whole : whole.slice(0, whole.lastIndexOf('\n', LONGEST_MARKDOWN) + 1).trimEnd();
  const rest =
    body === whole ? [] : [`${plural(whole.slice(body.length).split('\n').length - 1, 'more line')} in the full plan.`];
  // No line of it starts with a backtick, so none can close the fence.
  return [
    '### Watchbill plan',
    closing(planned, replay),
    ...(body === '' ? [] : [`\`\`\`diff\n${body}\n\`\`\``]),
    ...rest,
  ].join('\n\n');
}
