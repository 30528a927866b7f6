import type { ComponentChildren } from 'preact';
import type { Condition } from '../../board/condition.ts';
import type { Outcome } from '../../engine/run.ts';
import { sentence } from '../data/format.ts';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

export const TONES: Record<Condition, Tone> = {
  down: 'bad',
  broken: 'bad',
  stale: 'bad',
  degraded: 'warn',
  paused: 'plain',
  unknown: 'plain',
  up: 'good',
  disabled: 'plain',
};

const LOOKS: Record<Outcome, Condition> = {
  ok: 'up',
  warn: 'degraded',
  fail: 'down',
  timeout: 'down',
  error: 'broken',
  skipped: 'disabled',
  missed: 'disabled',
  cancelled: 'disabled',
};

export function toneOf(outcome: Outcome): Tone {
  return TONES[LOOKS[outcome]];
}

/** A shape, a word and a colour, which all say the same. */
export function Verdict({ of, children }: { of: Condition; children?: ComponentChildren }) {
  return (
    <span class={`verdict ${TONES[of]}`}>
      <Icon name={of} />
      {children ?? sentence(of)}
    </span>
  );
}

export function OutcomeVerdict({ of }: { of: Outcome }) {
  return <Verdict of={LOOKS[of]}>{of}</Verdict>;
}

export function SeverityVerdict({ of }: { of: 'critical' | 'warning' | 'error' | 'warn' }) {
  const isMild = of === 'warning' || of === 'warn';
  return <Verdict of={isMild ? 'degraded' : 'down'}>{isMild ? 'Warning' : sentence(of)}</Verdict>;
}

interface FlagProps {
  icon?: IconName;
  tone?: Tone;
  title?: string | undefined;
  children: ComponentChildren;
}

export function Flag({ icon, tone = 'plain', title, children }: FlagProps) {
  return (
    <span class={`flag ${tone}`} title={title}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}
