import { markAt, type Marks } from '../../config/yaml/marks.ts';
import { isMapping, textOf } from '../../config/yaml/spelt.ts';
import { own } from '../../schema/data.ts';
import { listed } from '../../text/words.ts';
import { Unsupported, type Place } from '../importer.ts';
import { hasMark, needsValue } from '../marks.ts';
import { foreignDuration } from './duration.ts';

/** Go's YAML library, which Gatus and Prometheus use, also takes the words of YAML 1.1. */
const [YES, NO] = [/^(true|yes|on|y|1)$/i, /^(false|no|off|n|0)$/i];

/**
 * A value of a foreign file, present or not, with its place. It remembers which keys were asked for, so that those
 * which no importer knows are reported. A value of the wrong kind throws {@link Unsupported}.
 */
export class Field {
  readonly value: unknown;
  /** The keys that lead here from the nearest list item or document: `client.timeout`. */
  readonly name: string;
  readonly #locate: (offset: number) => Place;
  readonly #marks: Marks;
  /** For an item of a list, the list's name. */
  #list = '';
  #asked: Map<string, Field> | undefined;
  #items: Field[] | undefined;

  constructor(value: unknown, locate: (offset: number) => Place, marks: Marks = [0, 0], name = '') {
    [this.value, this.#locate, this.#marks, this.name] = [value, locate, marks, name];
  }

  get place(): Place {
    return this.#locate(this.#marks[1]);
  }

  get isSet(): boolean {
    return this.value !== undefined && this.value !== null && this.value !== '';
  }

  get isMap(): boolean {
    return isMapping(this.value);
  }

  get(key: string): Field {
    if (this.isSet && !this.isMap) throw this.fault('must be a map');
    let child = (this.#asked ??= new Map<string, Field>()).get(key);
    if (!child) this.#asked.set(key, (child = this.#child(key)));
    return child;
  }

  /** The first of the keys that is set, for a setting that has had several names. */
  either(key: string, ...others: string[]): Field {
    return [key, ...others].map((each) => this.get(each)).find(({ isSet }) => isSet) ?? this.get(key);
  }

  /** For keys that have no bearing on what is checked or who is told. */
  ignore(...keys: string[]): void {
    for (const key of keys) this.get(key);
  }

  entries(): [string, Field][] {
    if (!this.isSet) return [];
    if (!isMapping(this.value)) throw this.fault('must be a map');
    return Object.keys(this.value).map((key) => [key, this.get(key)]);
  }

  items(): Field[] {
    if (!this.isSet) return [];
    if (!Array.isArray(this.value)) throw this.fault('must be a list');
    return (this.#items ??= this.value.map((value: unknown, i) => {
      const item = new Field(value, this.#locate, markAt(this.#marks, i) ?? this.#marks);
      item.#list = this.name;
      return item;
    }));
  }

  /** It may hold the marks of variables. */
  text(): string | undefined {
    if (!this.isSet) return undefined;
    const text = textOf(this.value);
    if (text === undefined) throw this.fault('must be text');
    return text;
  }

  required(): string {
    const text = this.text();
    if (text === undefined) throw this.fault('is missing');
    return text;
  }

  /** Text whose value is needed now. */
  known(): string | undefined {
    const text = this.text();
    if (text !== undefined && hasMark(text)) throw new Unsupported(needsValue(this.#subject, text), this.place);
    return text;
  }

  texts(): string[] {
    return this.items().flatMap((item) => item.text() ?? []);
  }

  textMap(): Record<string, string> {
    return Object.fromEntries(this.entries().map(([key, field]) => [key, field.text() ?? '']));
  }

  number(): number | undefined {
    return this.#parsed('a number', (text) => (/^[-+]?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined));
  }

  flag(): boolean | undefined {
    return this.#parsed('true or false', (text) => (YES.test(text) ? true : NO.test(text) ? false : undefined));
  }

  /** In milliseconds. */
  duration(): number | undefined {
    return this.#parsed('a duration with a unit, such as 30s', foreignDuration);
  }

  /** Whatever its case. */
  oneOf<const V extends string>(values: readonly V[]): V | undefined {
    const find = (text: string) => values.find((value) => value.toLowerCase() === text.toLowerCase());
    return this.#parsed(listed(values, 'or'), find);
  }

  /** What is set in the maps that were looked into, and was never asked for. */
  unread(): Field[] {
    if (this.#items) return this.#items.flatMap((item) => item.unread());
    if (!this.#asked || !isMapping(this.value)) return [];
    return Object.keys(this.value).flatMap(
      (key) => this.#asked?.get(key)?.unread() ?? [this.#child(key)].filter(({ isSet }) => isSet),
    );
  }

  fault(predicate: string): Unsupported {
    return new Unsupported(`${this.#subject} ${predicate}`, this.place);
  }

  get #subject(): string {
    return this.name || (this.#list ? `an item of ${this.#list}` : 'this item');
  }

  #child(key: string): Field {
    const value = isMapping(this.value) ? own(this.value, key) : undefined;
    const marks = markAt(this.#marks, key) ?? [this.#marks[0], this.#marks[1]];
    return new Field(value, this.#locate, marks, this.name ? `${this.name}.${key}` : key);
  }

  #parsed<T>(wanted: string, parse: (text: string) => T | undefined): T | undefined {
    const text = this.known();
    if (text === undefined) return undefined;
    const value = parse(text.trim());
    if (value === undefined) throw this.fault(`must be ${wanted}`);
    return value;
  }
}
