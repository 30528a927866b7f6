import { isMap, mapStrings } from '../schema/data.ts';
import { pathText, type Path } from '../schema/problem.ts';
import { secretReference, captureReference } from '../secrets/references.ts';
import { isTelltale, replaceCredentials, replaceInField, replaceValue, type Replace } from './credentials.ts';
import { Names } from './ids.ts';
import { Unsupported, type Place } from './importer.ts';
import { hasMark, mark, spelt } from './marks.ts';

export interface Secret extends Place {
  name: string;
  /** Where its value is to be found. */
  from: string;
}

type Marked = { capture: string } | { hint: string; from: string; place: Place };

/** What a line of a mail, chat or cache protocol gives away when it signs in. */
const SIGN_IN = /^(?:\w+ )?(?:AUTH(?: PLAIN)?|PASS|LOGIN) +(?<value>[^\r\n]+)/dgi;
/** The key in a hook's URL. */
const LONG_SEGMENT = /(?<=[^/][/=])(?<value>[\w-]{16,})/dg;

/** Keeps the time linear for a body that is full of them. */
const MOST_TELLTALES = 100;

/** Hands out the marks that stand for secrets, and names those that end up being used. It keeps no value for output. */
export class Secrets {
  readonly #given: Record<string, string>;
  readonly #variables = new Set<string>();
  readonly #marked: Marked[] = [];
  readonly #marksByValue = new Map<string, string>();
  readonly #used = new Map<string, Secret>();
  #names: Names | undefined;

  constructor(given: Record<string, string> = {}) {
    this.#given = given;
  }

  /** The value that was given for a variable, or else its mark. */
  variable(name: string): string {
    this.#variables.add(name);
    return Object.hasOwn(this.#given, name) ? (this.#given[name] ?? '') : mark(name);
  }

  /** Values that were given for no variable of the source. */
  get needless(): string[] {
    return Object.keys(this.#given).filter((name) => !this.#variables.has(name));
  }

  get used(): Secret[] {
    return [...this.#used.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** Equal values share one secret. */
  literal(value: string, hint: string, from: string, place: Place): string {
    let marked = this.#marksByValue.get(value);
    if (!marked) this.#marksByValue.set(value, (marked = this.#mark({ hint, from, place })));
    return marked;
  }

  /** For a file that the source reads when it runs. */
  file(path: string | undefined, hint: string, place: Place): string | undefined {
    return path === undefined ? undefined : this.literal(`\0${path}`, hint, `the content of ${path}`, place);
  }

  /** For a value that an earlier step of a `steps` probe captures. */
  capture(name: string): string {
    return this.#mark({ capture: name });
  }

  /** A copy of a probe or a channel with a mark in the place of each credential. `found` gains their values. */
  hide<T>(spec: T, place: Place, found: string[], isChannel?: boolean): T;
  hide(spec: unknown, place: Place, found: string[], isChannel = false): unknown {
    const visit = (value: unknown, path: Path): unknown => {
      if (path.at(-1) === 'capture' || (path.at(-1) === 'expect' && Array.isArray(value))) return value;
      if (Array.isArray(value)) return value.map((item: unknown, i) => visit(item, [...path, i]));
      if (isMap(value))
        return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, [...path, key])]));
      if (typeof value !== 'string') return value;
      const key = String(path.at(-1));
      const replace: Replace = (text, hint) => {
        found.push(text);
        const field = pathText(path.slice(1));
        return this.literal(text, hint, hint === key ? `the value of ${field}` : `the ${hint} in ${field}`, place);
      };
      if (key === 'key' && !hasMark(value)) return replace(value, key);
      if (key === 'send') return replaceCredentials(value, replace, [['password', SIGN_IN]]);
      if (key === 'url' && isChannel) return replaceCredentials(value, replace, [['key', LONG_SEGMENT]]);
      return replaceInField(key, value, replace);
    };
    const hidden = visit(spec, []);
    // One that a header gave away may also stand in the path, where nothing would.
    const again: Replace = (value) => this.#marksByValue.get(value) ?? value;
    const telltales = [...new Set(found)].filter(isTelltale).slice(0, MOST_TELLTALES);
    return mapStrings(hidden, (text) => telltales.reduce((rest, value) => replaceValue(rest, value, again), text));
  }

  /** The text as a config spells it. A secret is named after the first `owner` that uses it. */
  spell(text: string, owner: string, place: Place): string {
    return this.#spelt(text, (label) => this.nameOf(label, owner, place));
  }

  /** The same with made-up names, to judge a text that may not be kept. */
  rehearse(text: string): string {
    if (text.includes('$\uFDD0')) throw new Unsupported('a $ cannot stand right before a secret');
    return this.#spelt(text, () => 'SECRET');
  }

  nameOf(label: string, owner: string, place: Place): string {
    let secret = this.#used.get(label);
    if (!secret) {
      const marked = this.#marked[Number(label)];
      this.#names ??= new Names('_', this.#variables);
      const name = (hint: string) => `${owner}_${hint}`.toUpperCase().replace(/[^A-Z\d]+/g, '_');
      secret =
        marked && 'hint' in marked
          ? { name: this.#names.claim(name(marked.hint)), from: marked.from, ...marked.place }
          : { name: label, from: `the variable ${label}`, ...place };
      this.#used.set(label, secret);
    }
    return secret.name;
  }

  #spelt(text: string, nameOf: (label: string) => string): string {
    return spelt(text, (label) => {
      const marked = this.#marked[Number(label)];
      return marked && 'capture' in marked ? captureReference(marked.capture) : secretReference(nameOf(label));
    });
  }

  #mark(marked: Marked): string {
    return mark(String(this.#marked.push(marked) - 1));
  }
}
