/** Prometheus's relabelling. */
import { createHash } from 'node:crypto';
import { RE2JS } from 're2js';
import type { Field } from '../input/field.ts';

export type Labels = Map<string, string>;

/** Changes the labels, and gives whether the target is kept. */
type Relabel = (labels: Labels) => boolean;

const ACTIONS = [
  'replace',
  'keep',
  'drop',
  'keepequal',
  'dropequal',
  'hashmod',
  'labelmap',
  'labeldrop',
  'labelkeep',
  'lowercase',
  'uppercase',
] as const;

export function relabelling(configs: Field): Relabel {
  const rules = configs.items().map(ruleOf);
  return (labels) => rules.every((rule) => rule(labels));
}

function ruleOf(config: Field): Relabel {
  // Here an empty text is a value, and not the lack of one.
  const setting = (key: string, usual: string) =>
    config.get(key).value === '' ? '' : (config.get(key).text() ?? usual);
  const action = config.get('action').oneOf(ACTIONS) ?? 'replace';
  const sources = config.get('source_labels').texts();
  const [separator, target, replacement] = [
    setting('separator', ';'),
    setting('target_label', ''),
    setting('replacement', '$1'),
  ];
  const match = matcherOf(setting('regex', '(.*)'), config.get('regex'));
  const modulus = BigInt(Math.trunc(config.get('modulus').number() ?? 0) || 1);

  return (labels) => {
    const value = sources.map((name) => labels.get(name) ?? '').join(separator);
    const set = (name: string, text: string): unknown => (text === '' ? labels.delete(name) : labels.set(name, text));
    if (action === 'keep' || action === 'drop') return Boolean(match(value)) === (action === 'keep');
    if (action === 'keepequal' || action === 'dropequal')
      return (value === (labels.get(target) ?? '')) === (action === 'keepequal');
    if (action === 'replace') {
      const expand = match(value);
      if (expand) set(expand(target), expand(replacement));
    } else if (action === 'lowercase') set(target, value.toLowerCase());
    else if (action === 'uppercase') set(target, value.toUpperCase());
    else if (action === 'hashmod')
      set(target, String(createHash('md5').update(value).digest().readBigUInt64BE(8) % modulus));
    else {
      for (const [name, text] of Array.from(labels)) {
        const expand = match(name);
        if (action === 'labelmap' && expand) set(expand(replacement), text);
        else if (action !== 'labelmap' && Boolean(expand) === (action === 'labeldrop')) labels.delete(name);
      }
    }
    return true;
  };
}

/** On a match of the whole text, gives a function that fills `$1` and `${name}` into a template. */
function matcherOf(source: string, field: Field): (text: string) => ((template: string) => string) | undefined {
  let regex: RE2JS;
  try {
    regex = RE2JS.compile(source, RE2JS.DOTALL);
  } catch {
    throw field.fault('is not a valid regular expression');
  }
  const numbers = new Map(Object.entries<number>(regex.namedGroups()));
  return (text) => {
    const matcher = regex.matcher(text);
    if (!matcher.matches()) return undefined;
    return (template) =>
      template.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (_, braced?: string, bare?: string) => {
        const name = braced ?? bare;
        if (name === undefined) return '$';
        const number = numbers.get(name) ?? Number(name);
        return number <= regex.groupCount() ? (matcher.group(number) ?? '') : '';
      });
  };
}
