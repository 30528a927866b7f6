/** An endpoint's conditions together, as the assertions of a task. */
import { ANY_ANSWERS, ANY_RCODE, ANY_STATUS } from '../cel.ts';
import type { Draft } from '../draft.ts';
import { Unsupported } from '../importer.ts';
import type { Field } from '../input/field.ts';
import { translate } from './condition.ts';
import type { Subject } from './values.ts';

/** Conditions that fail in Gatus when there is no connection. Without one, a dead target passes there. */
const NEEDS_CONNECTION = /\[CONNECTED\]|\] (==|>=?) |\) (>=?|== (true|[1-9]))/i;

/** Gatus asks nothing of a reply but its conditions, so the probe's own demands are lifted where none stands in. */
export function assertionsOf(entry: Field, subject: Subject, draft: Draft): string[] {
  const expect = translated(entry, subject, draft);
  // A condition that was left out counts too: the probe's demand is closer to it than none.
  const conditions = entry.get('conditions').texts();
  const reads = (placeholder: RegExp): boolean => conditions.some((condition) => placeholder.test(condition));
  if (subject.probe === 'http' && !reads(/\[STATUS\]/i)) {
    draft.note(
      entry.place,
      `no condition reads [STATUS], so any status passes, as "${ANY_STATUS}" says; remove that to require 2xx`,
    );
    return [ANY_STATUS, ...expect];
  }
  if (subject.probe !== 'dns' || reads(/\[(BODY|DNS_ANSWER)\]/i)) return expect;
  draft.note(entry.place, `a reply with no record passes, as "${ANY_ANSWERS}" says; remove that to require one`);
  return [...expect, ...(reads(/\[DNS_RCODE\]/i) ? [] : [ANY_RCODE]), ANY_ANSWERS];
}

function translated(entry: Field, subject: Subject, draft: Draft): string[] {
  const conditions = entry.get('conditions').items();
  const [expect, losses] = [new Set<string>(), new Array<Unsupported>()];
  for (const condition of conditions) {
    const text = condition.required();
    if (/^\s*\[CONNECTED\] (== false|!= true)\s*$/i.test(text))
      throw condition.fault('expects the connection to fail, and a task cannot');
    try {
      const { cel, caveats } = translate(text, subject);
      if (cel !== undefined) expect.add(cel);
      for (const caveat of caveats) draft.note(condition.place, caveat);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      losses.push(new Unsupported(error.message, condition.place));
      draft.lose(condition.place, `the condition "${text}" is left out: ${error.message}`);
    }
  }
  if (losses[0] && losses.length === conditions.length) throw losses[0];
  if (!conditions.some((condition) => NEEDS_CONNECTION.test(condition.required())))
    draft.note(entry.place, 'it now fails when there is no connection, which its conditions let pass in Gatus');
  return [...expect];
}
