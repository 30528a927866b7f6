import type { Alert, Message } from '../../alerts/message.ts';
import type { Problem } from '../../schema/problem.ts';
import { fillSecrets } from '../../secrets/references.ts';
import { didYouMean } from '../../text/suggest.ts';
import { listed } from '../../text/words.ts';
import { faultOf, Template, withMarks, type Syntax } from './template.ts';

export interface TemplateValues extends Message {
  to: string | undefined;
  /** The message's own `text`, also where that name is taken by the finished text. */
  headline: string;
  /** What would be sent with no template. */
  standard: string;
  /** How many alerts were left out of `alerts`. */
  omitted: number;
}

const VARIABLES = ['id', 'kind', 'text', 'alerts', 'storm', 'drill', 'to', 'headline', 'standard', 'omitted'];

/** With a quote in it, to catch a value that is put into JSON unescaped. */
const SUMMARY = 'CRITICAL: Shop is down: json.db is "down"';

const ALERT: Alert = {
  task: 'shop',
  key: 'shop-1',
  name: 'Shop',
  severity: 'critical',
  status: 'firing',
  summary: SUMMARY,
  reason: 'json.db is "down"',
  since: '2030-01-01T00:00:00.000Z',
  commit: null,
};

const OPTIONAL_FIELDS =
  'resolution resolvedAt repeat owner runbook link tags change affects inDigest drill monitor worker';

/** Parses a template as it is written, and tries it on each kind of message. */
export function templateProblems(field: string, written: string | undefined, syntax?: Syntax): Problem[] {
  if (written === undefined) return [];
  const problem = (message: string, help?: string): Problem[] => [
    { rule: 'config/value', path: [field], message: `${field} ${message}`, help },
  ];
  const template = new Template(
    fillSecrets(withMarks(written), () => '1'),
    syntax,
  );
  let read: string[];
  try {
    read = template.variables();
  } catch (error) {
    return problem(`is not valid Liquid: ${faultOf(error)}`);
  }
  const secrets = Object.keys(template.secrets);
  if (secrets.some((name) => !read.includes(name)))
    return problem('has a secret inside a Liquid tag', 'a secret can stand only in the text between tags');
  const unknown = read.find((name) => !VARIABLES.includes(name) && !secrets.includes(name));
  if (unknown !== undefined) {
    const help = Object.hasOwn(ALERT, unknown) ? `did you mean alerts[0].${unknown}?` : didYouMean(unknown, VARIABLES);
    return problem(`reads ${unknown}, which a message does not have`, help ?? `it has ${listed(VARIABLES, 'and')}`);
  }

  const asked = new Set<string>();
  for (const [what, message] of samples(asked)) {
    const values: TemplateValues = { ...message, to: '+15550100', headline: SUMMARY, standard: SUMMARY, omitted: 0 };
    try {
      template.render(values);
    } catch (error) {
      // A verdict must not depend on how busy the machine is.
      if (faultOf(error).includes('render limit')) break;
      const help = 'put each value between quotes, as in "{{ text }}", or write {{ alerts | json }}';
      return problem(`fails for ${what}: ${faultOf(error)}`, faultOf(error).includes('JSON') ? help : undefined);
    }
  }
  const known = [...Object.keys(ALERT), ...OPTIONAL_FIELDS.split(' ')];
  return [...asked].flatMap((name) => {
    const help = known.includes(name) ? undefined : didYouMean(name, known);
    return help ? problem(`reads ${name}, which an alert does not have`, help) : [];
  });
}

/** `asked` collects the fields that are read from their alerts. */
function samples(asked: Set<string>): [string, Message][] {
  const watched = (alert: Alert): Alert =>
    new Proxy(alert, {
      getOwnPropertyDescriptor(target, name) {
        asked.add(String(name));
        return Reflect.getOwnPropertyDescriptor(target, name);
      },
    });
  const firing = watched(ALERT);
  const resolved = watched({ ...ALERT, status: 'resolved', resolution: 'recovered', resolvedAt: ALERT.since });
  const message = { id: 'id', text: SUMMARY };
  return [
    ['an alert', { ...message, kind: 'alert', alerts: [firing] }],
    ['a digest', { ...message, kind: 'digest', alerts: [firing, resolved], storm: { key: 'storm', firing: 1 } }],
    ['a notice, which has no alerts', { ...message, kind: 'notice', alerts: [] }],
  ];
}
