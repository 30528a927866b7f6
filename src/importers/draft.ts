import type { ChannelSpec } from '../config/settings-schema.ts';
import type { NewFile } from '../init/new-files.ts';
import { authorityIn } from '../net/hosts.ts';
import { probes } from '../probes/registry.ts';
import { isMap, mapStrings, type DataMap } from '../schema/data.ts';
import { shorten } from '../text/words.ts';
import { isTelltale, withoutCredentials } from './credentials.ts';
import { Names, slug, type Candidate } from './ids.ts';
import { Unsupported, type Check, type Hints, type Maintenance, type Place, type Task } from './importer.ts';
import type { Field } from './input/field.ts';
import { MARK, shown } from './marks.ts';
import { Secrets } from './secrets.ts';
import { vetSettings, vetTask } from './vet.ts';

export interface Note {
  place?: Place | undefined;
  text: string;
  /** Something is missing, so a comment says so too: above its task, or else in the settings. */
  isLoss?: boolean;
}

export interface Skipped extends Place {
  name: string;
  reason: string;
}

export interface Accepted extends Omit<Check, 'task'>, Candidate {
  task: DataMap;
  kind: string;
  place: Place;
  losses: string[];
}

/** Headers that the client works out itself, and that `validate` refuses. */
const MANAGED_HEADER = /^(content-length|transfer-encoding|keep-alive|upgrade|expect)$/i;

/** What an importer has made of its files so far. Whatever it accepts is valid, and free of credentials. */
export class Draft {
  readonly hints: Hints;
  readonly secrets: Secrets;
  readonly checks: Accepted[] = [];
  readonly skipped: Skipped[] = [];
  readonly notes: Note[] = [];
  readonly channels = new Map<string, { spec: ChannelSpec; place: Place }>();
  /** Those that cover every task. */
  readonly windows: Maintenance[] = [];
  /** Each makes a further file, once the checks have their ids. */
  readonly companions: ((idOf: (check: Accepted) => string) => NewFile)[] = [];
  readonly #channelNames = new Set<string>();
  readonly #channelsBySpec = new Map<string, string>();
  readonly #namer = new Names();
  readonly #soundWindows = new Set<string>();

  constructor(hints: Hints) {
    this.hints = hints;
    this.secrets = new Secrets(hints.var);
  }

  /** Says how something behaves from now on, or what is left to do. */
  note(place: Place | undefined, text: string): void {
    this.notes.push({ place, text });
  }

  lose(place: Place, text: string): void {
    this.notes.push({ place, text, isLoss: true });
  }

  loseUnread(field: Field): void {
    for (const { name, place } of field.unread()) this.lose(place, `${name} is left out: it has no counterpart`);
  }

  /** For a part that the whole can do without. */
  attempt<T>(place: Place, consequence: string, convert: () => T): T | undefined {
    try {
      return convert();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.lose(error.place ?? place, `${consequence}: ${error.message}`);
      return undefined;
    }
  }

  skip(name: string, place: Place, reason: string): void {
    this.skipped.push({ name: withoutCredentials(name), reason: withoutCredentials(reason), ...place });
  }

  /** Accepts the check, or lists it as skipped. */
  check(name: string, place: Place, convert: () => Check): Accepted | undefined {
    const firstNote = this.notes.length;
    try {
      const accepted = this.#accept(name, place, convert(), firstNote);
      this.checks.push(accepted);
      return accepted;
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.notes.length = firstNote;
      this.skip(name, error.place ?? place, error.message);
      return undefined;
    }
  }

  /** Gives the channel's name, which an equal one may have already. Throws {@link Unsupported}. */
  channel(wanted: string, place: Place, written: ChannelSpec): string {
    const key = JSON.stringify(written);
    let name = this.#channelsBySpec.get(key);
    if (name !== undefined) return name;
    const spec = this.secrets.hide(pruned(written), place, [], true);
    vetSettings({ channels: { channel: mapStrings(spec, (text) => this.secrets.rehearse(text)) } });
    name = this.#namer.claim(slug(withoutCredentials(wanted)) || Object.keys(spec).join());
    this.channels.set(name, { spec, place });
    this.#channelNames.add(name);
    this.#channelsBySpec.set(key, name);
    return name;
  }

  /** Gives the window back if it is valid. Throws {@link Unsupported}. */
  window(written: Maintenance): Maintenance {
    const window = pruned({ ...written, reason: written.reason && withoutCredentials(written.reason) });
    const key = JSON.stringify(window);
    if (!this.#soundWindows.has(key))
      vetSettings({ maintenance: [{ all: true, ...mapStrings(window, (text) => this.secrets.rehearse(text)) }] });
    this.#soundWindows.add(key);
    return window;
  }

  #accept(name: string, place: Place, check: Check, firstNote: number): Accepted {
    this.#dropManagedHeaders(check.task, place);
    const written: DataMap = pruned(check.task);
    const { name: kind, spec } = probes.chosenBy(written);
    const found: string[] = [];
    const probe = this.secrets.hide({ [kind]: spec }, place, found);
    const telltales = found.filter(isTelltale);
    const clean = (text: string): string =>
      withoutCredentials(telltales.reduce((rest, value) => rest.replaceAll(value, '[hidden]'), text));

    const { description, tags, expect, warnIf } = check.task;
    const safe = (conditions: string[] = []): string[] =>
      conditions.filter((condition) => {
        if (clean(condition) === condition) return true;
        this.lose(place, `the assertion ${condition} is left out: it holds a credential, and cannot use a secret`);
        return false;
      });
    const task: DataMap = pruned({
      name: clean(name),
      ...written,
      ...probe,
      ...mapStrings({ description, tags }, clean),
      expect: safe(expect),
      warnIf: safe(warnIf),
    });
    const rehearsed = mapStrings(task, (text) => this.secrets.rehearse(text));
    vetTask(rehearsed, this.#channelNames);

    const notes = this.notes.slice(firstNote);
    const losses = notes.filter(({ isLoss }) => isLoss).map(({ text }) => shorten(clean(text), 400));
    for (const note of notes) Object.assign(note, { text: clean(note.text), isLoss: false });
    const target = targetOf(probe[kind]);
    return {
      ...check,
      group: check.group && clean(check.group),
      task,
      kind,
      place,
      wanted: slug(clean(check.key ?? name)) || slug(shown(authorityIn(target))) || kind,
      rank: JSON.stringify([task['name'], kind, target.replace(MARK, ''), task['cron']]),
      losses: [...new Set(losses)],
    };
  }

  #dropManagedHeaders({ http, websocket, steps = [] }: Task, place: Place): void {
    for (const { headers = {} } of [http ?? {}, websocket ?? {}, ...steps] as { headers?: DataMap }[]) {
      for (const name of Object.keys(headers).filter((each) => MANAGED_HEADER.test(each))) {
        delete headers[name];
        this.lose(place, `the ${name} header is left out: it cannot be set`);
      }
    }
  }
}

function targetOf(probe: unknown): string {
  const target = isMap(probe) ? (probe['url'] ?? probe['host'] ?? probe['name']) : undefined;
  return typeof target === 'string' ? target : '';
}

/** Without what is undefined or empty. `tls: {}` stays, as it turns TLS on. */
function pruned<T extends object>(value: T): T;
function pruned(value: object): unknown {
  if (Array.isArray(value)) return value.map((item: unknown) => (isMap(item) ? pruned(item) : item));
  const result: DataMap = {};
  for (const [key, item] of Object.entries<unknown>({ ...value })) {
    const kept = typeof item === 'object' && item !== null ? pruned(item) : item;
    const isEmpty = typeof kept === 'object' && kept !== null && Object.keys(kept).length === 0;
    if (kept !== undefined && (!isEmpty || key === 'tls')) result[key] = kept;
  }
  return result;
}
