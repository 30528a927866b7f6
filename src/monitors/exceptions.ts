import { isPass, type Run, type RunDetails } from '../engine/run.ts';
import type { Task } from '../engine/task.ts';
import { parseOwnJson, valueAt } from '../schema/data.ts';
import { plural, shorten } from '../text/words.ts';
import type { Ledger } from './ledger.ts';

/** Spares nearly every run the parsing of its details. */
const SOME_EXCEPTIONS = /"exceptions":(?:[1-9]|0\.)/;
const LONGEST_EXAMPLE = 200;

export function watchExceptions(ledger: Ledger, run: Run, task: Task): void {
  if (run.cause === 'drill') return;
  const { details } = run;
  const facts = SOME_EXCEPTIONS.test(details) ? parseOwnJson<RunDetails>(details) : undefined;
  const count = facts?.numbers?.['exceptions'] ?? 0;
  if (count > 0 && count > ledger.rules.of('exception', task.spec).threshold) {
    const said = ['type', 'message'].map((field) => valueAt(facts, ['exceptions', 0, field]));
    const example = shorten(said.filter((part) => typeof part === 'string' && part !== '').join(': '), LONGEST_EXAMPLE);
    const reason = `a run counted ${plural(count, 'exception')}${example && `, such as ${example}`}`;
    ledger.report({ name: 'exception', task }, reason);
  } else if (task.state.memory?.monitors?.exception && isPass(run.outcome)) ledger.clear({ name: 'exception', task });
}

/** Only the error's type is told, since its text has not been searched for secrets. */
export function reportBug(ledger: Ledger, stack: string): void {
  const type = /^[A-Za-z]{1,40}Error\b/.exec(stack)?.[0];
  ledger.report(
    { name: 'exception' },
    `nothing caught an error in a probe thread${type ? ` (${type})` : ''}. Its stack is in the log`,
  );
}
