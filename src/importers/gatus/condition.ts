/**
 * Gatus conditions as CEL. Gatus compares text for `==` and `!=`, so the number 1 equals the text "1". For the other
 * comparisons it cuts both sides to whole numbers, and takes what is missing for 0.
 */
import type { Path } from '../../schema/problem.ts';
import { DAY, HOUR } from '../../time/duration.ts';
import { isAmong, pathFrom, pattern, quoted } from '../cel.ts';
import { Unsupported } from '../importer.ts';
import { foreignDuration } from '../input/duration.ts';
import { hasMark, needsValue } from '../marks.ts';
import { EVERY_ITEM, parseCondition, parseGlob, type Operand, type Operator, type Placeholder } from './operand.ts';
import { valueOf, type Subject, type Value } from './values.ts';

export interface Translation {
  /** Undefined when the probe itself insists on it. */
  cel: string | undefined;
  /** Where its meaning differs from that in Gatus. */
  caveats: string[];
}

const MIRRORED = { '==': '==', '!=': '!=', '<': '>', '>': '<', '<=': '>=', '>=': '<=' } as const;
const NOT_JSON = 'a body that is not JSON now fails this condition, which it could pass in Gatus';

export function translate(condition: string, subject: Subject): Translation {
  if (hasMark(condition)) throw new Unsupported(needsValue('a part of it', condition));
  let [left, operator, right] = parseCondition(condition);
  if (left.kind !== 'placeholder') [left, operator, right] = [right, MIRRORED[operator], left];
  if (left.kind !== 'placeholder') throw new Unsupported('it reads no placeholder that Gatus has');
  if (isImplied(left, operator, right, subject)) return { cel: undefined, caveats: [] };
  const caveats: string[] = [];
  const cel = overItems(left, 'json', (placeholder, root) => {
    const value = valueOf(placeholder, subject, caveats, root);
    if (right.kind === 'placeholder') return between(value, operator, valueOf(right, subject, caveats));
    if (operator === '==' || operator === '!=') return equality(value, operator === '==', right, caveats);
    if (right.kind !== 'literal') throw new Unsupported(`${right.kind}() works only with == and !=`);
    return order(value, operator, right.text, caveats);
  });
  return { cel, caveats };
}

function isImplied({ name, wrapper }: Placeholder, operator: Operator, right: Operand, { probe }: Subject): boolean {
  const rest = `${operator} ${right.kind === 'literal' && !wrapper ? right.text : ''}`;
  if (name === 'CONNECTED') return rest === '== true' || rest === '!= false';
  // Only HTTP has a status.
  return name === 'STATUS' && probe !== 'http' && rest === '== 0';
}

/** `[*]` asks the condition of every item, and fails for an empty list. */
function overItems(left: Placeholder, root: string, test: (left: Placeholder, root: string) => string): string {
  const at = left.path.indexOf(EVERY_ITEM);
  if (at < 0) return test(left, root);
  const [list, rest]: [string, Path] = [pathFrom(root, left.path.slice(0, at)), left.path.slice(at + 1)];
  const item = root === 'json' ? 'item' : `${root}_`;
  return `size(${list}) > 0 && ${list}.all(${item}, ${overItems({ ...left, path: rest }, item, test)})`;
}

function between(left: Value, operator: Operator, right: Value): string {
  if ([left, right].some(({ type }) => type === 'answer' || type === 'days' || type === 'flag'))
    throw new Unsupported('these two placeholders cannot be compared with each other');
  const convert = ({ cel, type }: Value): string =>
    operator === '==' || operator === '!=' ? (type === 'text' ? cel : `string(${cel})`) : `int(double(${cel}))`;
  return `${convert(left)} ${operator} ${convert(right)}`;
}

function equality(value: Value, isEqual: boolean, right: Exclude<Operand, Placeholder>, caveats: string[]): string {
  if (value.type === 'answer') return amongAnswers(value, isEqual, right);
  const { cel, type, orElse } = value;
  if (right.kind === 'pat') {
    if (orElse && !isEqual) caveats.push(NOT_JSON);
    const text = type === 'text' ? cel : `string(${orElse && !isEqual ? orElse('""') : cel})`;
    return (isEqual ? '' : '!') + globTest(text, right.glob);
  }
  const texts = right.kind === 'any' ? right.options : [right.text];
  if (type === 'flag') {
    if (texts.length > 1 || !/^(true|false)$/.test(texts[0] ?? '')) throw new Unsupported('has() gives true or false');
    const isWanted = (texts[0] === 'true') === isEqual;
    if (!isWanted && cel.includes('json')) caveats.push(NOT_JSON);
    return isWanted ? cel : cel.replace(/ != (null|"")$/, ' == $1');
  }
  if (texts.some((text) => /^(["']).+\1$/.test(text)))
    caveats.push('as in Gatus, the quotes are part of the text to compare with');
  if (type === 'text') return isAmong(cel, texts.map(quoted), isEqual);
  if (type !== 'json') {
    if (!texts.every((text) => /^[-+]?\d+$/.test(text))) throw new Unsupported('it compares a number with text');
    return isAmong(
      type === 'ms' ? `int(${cel})` : cel,
      texts.map((text) => String(Number(text))),
      isEqual,
    );
  }
  if (texts.includes('null'))
    caveats.push(
      'as in Gatus, null is compared as text, which a JSON null never equals; to require a value, write json.field != null',
    );
  if (!isEqual) caveats.push(NOT_JSON);
  return isAmong(isEqual || !orElse ? cel : orElse('null'), texts.flatMap(spellings), isEqual);
}

/** The JSON values whose text this is. */
function spellings(text: string): string[] {
  const isNumber = /^-?\d{1,15}(\.\d+)?$/.test(text) && String(Number(text)) === text;
  return isNumber || text === 'true' || text === 'false' ? [text, quoted(text)] : [quoted(text)];
}

function amongAnswers({ cel }: Value, isEqual: boolean, right: Exclude<Operand, Placeholder>): string {
  const not = isEqual ? '' : '!';
  if (right.kind === 'pat') return `${not}answers.exists(answer, ${globTest(cel, right.glob)})`;
  const texts = right.kind === 'any' ? right.options : [right.text];
  const hasDot = cel.endsWith(' + ".")');
  const subject = hasDot ? cel.slice(1, -' + ".")'.length) : cel;
  const values = texts.map((text) => quoted(hasDot ? text.toLowerCase().replace(/\.$/, '') : text));
  if (subject === 'answer' && values.length === 1 && isEqual) return `${values[0]} in answers`;
  return `${not}answers.exists(answer, ${isAmong(subject, values)})`;
}

function globTest(subject: string, glob: string): string {
  const parts = parseGlob(glob);
  const [opens, closes] = [parts[0]?.regex === '.*', parts.length > 1 && parts.at(-1)?.regex === '.*'];
  const middle = parts.slice(Number(opens), closes ? -1 : undefined);
  if (!middle.every(({ text }) => text !== undefined) || !(opens || closes)) {
    const regex = `(?s)${opens ? '' : '^'}${middle.map((part) => part.regex).join('')}${closes ? '' : '$'}`;
    return `${subject}.matches(${pattern(regex)})`;
  }
  const text = middle.map((part) => part.text).join('');
  if (!opens || !closes) return `${subject}.${opens ? 'endsWith' : 'startsWith'}(${quoted(text)})`;
  return `${text === text.trim() ? subject.replace(/\.trim\(\)$/, '') : subject}.contains(${quoted(text)})`;
}

function order(
  { cel, type, orElse }: Value,
  operator: Exclude<Operator, '==' | '!='>,
  text: string,
  caveats: string[],
): string {
  const duration = text === '0' ? undefined : foreignDuration(text);
  const exact = duration ?? (/^[-+]?(\d+\.?\d*|\.\d+)(e\d{1,2})?$/i.test(text) ? Number(text) : undefined);
  if (exact === undefined || !Number.isSafeInteger(Math.trunc(exact)) || type === 'flag' || type === 'answer')
    throw new Unsupported(`${operator} needs a number on each side`);
  if (duration !== undefined && /[dwy]/.test(text))
    caveats.push(`${text} now means what it says; Gatus knows no unit above hours, and took it for 0`);
  const limit = Math.trunc(exact);
  if (limit !== exact) caveats.push(`as in Gatus, fractions are cut off, so ${text} counts as ${limit}`);
  if (type === 'days') {
    if (limit % (DAY / 4) === 0) return `${cel} ${operator} ${limit / DAY}`;
    return `${cel} * 24 ${operator} ${Number((limit / HOUR).toFixed(6))}`;
  }
  if (type === 'ms' || (type === 'whole' && !orElse)) return `${cel} ${operator} ${limit}`;

  const zeroPasses = { '<': 0 < limit, '<=': 0 <= limit, '>': 0 > limit, '>=': 0 >= limit }[operator];
  if (zeroPasses)
    caveats.push(
      'a value that is no number, or a body that is not JSON, now fails this condition; Gatus took it for 0',
    );
  const subject = zeroPasses && orElse ? orElse('0') : cel;
  if (type === 'whole') return `${subject} ${operator} ${limit}`;
  // Cutting off a fraction cannot carry a number across a limit that lies on its way from zero.
  const isUnmoved = limit > 0 && (operator === '<' || operator === '>=');
  const numeric = `${isUnmoved ? `double(${subject})` : `int(double(${subject}))`} ${operator} ${limit}`;
  if (duration === undefined) return numeric;
  return `string(${subject}).matches("[a-z]$") ? duration(${subject}) ${operator} duration("${limit}ms") : ${numeric}`;
}
