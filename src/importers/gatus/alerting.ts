/** Who is told of an endpoint, and when. */
import { own } from '../../schema/data.ts';
import type { Draft } from '../draft.ts';
import { Unsupported, type Task } from '../importer.ts';
import { exactDuration } from '../input/duration.ts';
import type { Field } from '../input/field.ts';
import { PROVIDERS } from './providers.ts';

const FAILURE_THRESHOLD = 3;
const SUCCESS_THRESHOLD = 2;

/** The first layer that sets a key wins. */
function layered(base: Field, ...overrides: (Field | undefined)[]): (key: string) => Field {
  return (key) => [...overrides, base].map((layer) => layer?.get(key)).find((field) => field?.isSet) ?? base.get(key);
}

export class Alerting {
  readonly #draft: Draft;
  readonly #providers = new Map<string, Field>();
  /** Those that became a channel, and whose keys have therefore been read. */
  readonly #converted = new Set<Field>();
  /** By provider, or by the override of it for a group. */
  readonly #channels = new Map<Field, string | undefined>();

  constructor(documents: Field[], draft: Draft) {
    this.#draft = draft;
    for (const [type, provider] of documents.flatMap((document) => document.get('alerting').entries())) {
      if (this.#providers.has(type))
        draft.lose(provider.place, `${provider.name} is left out: another file sets it too`);
      else if (provider.isMap) this.#providers.set(type, provider);
    }
    for (const [type, provider] of this.#providers) this.#channel(type, provider);
  }

  of(entry: Field, group: string | undefined): Pick<Task, 'alert' | 'description'> {
    const draft = this.#draft;
    const alerts = entry
      .get('alerts')
      .items()
      .flatMap(
        (written) => draft.attempt(written.place, 'an alert is left out', () => this.#alert(written, group)) ?? [],
      );
    if (alerts.length === 0) {
      const isSilent = draft.channels.size > 0;
      if (isSilent) draft.note(entry.place, 'it alerts nobody in Gatus, so its alerts are off');
      return {
        alert: isSilent
          ? { enabled: false }
          : { after: FAILURE_THRESHOLD, recoverAfter: SUCCESS_THRESHOLD, remind: 'off' },
      };
    }
    const least = (key: 'after' | 'recoverAfter' | 'remind') => Math.min(...alerts.map((alert) => alert[key]));
    const [after, recoverAfter, remind] = [least('after'), least('recoverAfter'), least('remind')];
    if (alerts.some((alert) => alert.after !== after || alert.recoverAfter !== recoverAfter || alert.remind !== remind))
      draft.lose(
        entry.get('alerts').place,
        'its alerts differ in their thresholds or reminders, and all now use the lowest',
      );
    const notify = [...new Set(alerts.flatMap(({ channel }) => channel ?? []))];
    if (notify.length === 0 && draft.channels.size > 0)
      draft.note(entry.get('alerts').place, 'none of its providers was imported, so its alerts go to every channel');
    const descriptions = new Set(alerts.flatMap(({ description }) => description ?? []));
    return {
      description: descriptions.size > 0 ? `When it fails: ${[...descriptions].join('; ')}` : undefined,
      alert: { after, recoverAfter, remind: remind === Infinity ? 'off' : exactDuration(remind), notify },
    };
  }

  /** Call when every endpoint has been read. */
  finish(): void {
    for (const provider of this.#converted) {
      provider.get('default-alert').entries();
      for (const override of provider.get('overrides').items()) override.entries();
      this.#draft.loseUnread(provider);
    }
  }

  #alert(written: Field, group: string | undefined) {
    const type = written.get('type').known()?.toLowerCase() ?? '';
    const provider = this.#providers.get(type);
    const setting = provider ? layered(provider.get('default-alert'), written) : layered(written);
    if (this.#draft.attempt(written.place, 'the alert is on', () => setting('enabled').flag()) === false) {
      written.entries();
      return [];
    }
    const whole = (key: string, usual: number): number =>
      this.#draft.attempt(written.place, `${key} is ${usual}`, () => setting(key).number()) || usual;
    if (!provider)
      this.#draft.lose(written.place, `the ${type} alert has no channel: the files do not set alerting.${type}`);
    if (!this.#draft.attempt(written.place, 'the end of an alert is sent', () => setting('send-on-resolved').flag()))
      this.#draft.note(
        provider?.place ?? written.place,
        'the end of an alert is always sent, even without send-on-resolved',
      );
    return {
      after: whole('failure-threshold', FAILURE_THRESHOLD),
      recoverAfter: whole('success-threshold', SUCCESS_THRESHOLD),
      remind: setting('minimum-reminder-interval').duration() || Infinity,
      description: setting('description').text(),
      channel: provider && this.#channel(type, provider, group, written.get('provider-override')),
    };
  }

  #channel(type: string, provider: Field, group?: string, override?: Field): string | undefined {
    const draft = this.#draft;
    const ofGroup = provider
      .get('overrides')
      .items()
      .find((each) => group && each.get('group').text() === group);
    const source = override?.isSet ? override : (ofGroup ?? provider);
    if (this.#channels.has(source)) return this.#channels.get(source);
    const channel = draft.attempt(provider.place, `the ${type} provider is left out`, () => {
      const convert = own(PROVIDERS, type);
      if (!convert) throw new Unsupported('there is no such channel; a webhook with a body may reach it');
      const spec = convert(layered(provider, override, ofGroup), draft);
      const name = draft.channel(ofGroup ? `${type} ${group}` : type, provider.place, spec);
      this.#converted.add(provider);
      return name;
    });
    this.#channels.set(source, channel);
    return channel;
  }
}
