/** Liquid templates. Reading a config loads this module, so the library is loaded only for a template. */
import { createRequire } from 'node:module';
import type * as LiquidJs from 'liquidjs';
import { isJson, isMap } from '../../schema/data.ts';
import { messageOf } from '../../text/errors.ts';
import { SECOND } from '../../time/duration.ts';

/** The syntax around a template's values, which decides how they are escaped. */
export type Syntax = 'text' | 'json' | 'form' | 'url' | 'xml';

/** A lone surrogate, which no well-formed text holds. One stands on each side of a secret. */
const MARK = '\uDFFF';
const MARKS = /\uDFFF/gu;

const RENDER_MS = SECOND;
/** For a channel that renders once for each alert. */
const ALL_RENDERS_MS = 3 * SECOND;
/** In characters and list items, for the result and for all that is made on the way to it. */
const MOST_MEMORY = 10_000_000;
const LONGEST_SOURCE = 100_000;

const inUrl = (text: string): string => encodeURIComponent(text.replace(/\p{Cs}/gu, '\uFFFD'));

const ESCAPES: Record<Syntax, (text: string) => string> = {
  text: (text) => text,
  json: (text) => JSON.stringify(text).slice(1, -1),
  form: inUrl,
  url: inUrl,
  xml: (text) => text.replace(/[^\P{Cc}\t\n\r]/gu, '\uFFFD').replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`),
};

/** A copy in which the secrets of these fields can still be told from the text around them once they are filled in. */
export function markSecrets(spec: unknown, fields: readonly string[]): unknown {
  if (!isMap(spec)) return spec;
  const marked = { ...spec };
  for (const field of fields) if (typeof spec[field] === 'string') marked[field] = withMarks(spec[field]);
  return marked;
}

export function withMarks(text: string): string {
  return text.replace(/\$\$\{\{|(\$\{\{ secrets\.[\w-]+ \}\})/g, (found, secret) =>
    secret ? MARK + found + MARK : found,
  );
}

/** Whether there is any Liquid outside the marked secrets. */
export function hasLiquid(marked: string): boolean {
  return marked.split(MARKS).some((piece, i) => i % 2 === 0 && /\{[{%]/.test(piece));
}

export function withoutMarks(marked: string): string {
  return marked.replace(MARKS, '');
}

/** Serves one delivery or one check. Nothing is parsed until it is used, and any use may throw. */
export class Template {
  /** The variables that stand in for its secrets, with their values. */
  readonly secrets: Record<string, string> = {};
  readonly #source: string;
  readonly #syntax: Syntax;
  #parsed: LiquidJs.Template[] | undefined;
  #spentMs = 0;

  constructor(marked: string, syntax: Syntax = 'text') {
    const standIn = (value: string, i: number): string => {
      this.secrets[`_secret${i}`] = value;
      // In a URL a secret may be the scheme and the host too.
      return `{{ _secret${i}${syntax === 'url' ? ' | raw' : ''} }}`;
    };
    this.#syntax = syntax;
    this.#source = marked
      .split(MARKS)
      .map((piece, i) => (i % 2 === 0 ? piece : standIn(piece, i)))
      .join('');
  }

  /** The names that it reads and does not itself assign. */
  variables(): string[] {
    return engineFor(this.#syntax).globalVariablesSync(this.#parse());
  }

  render(values: object): string {
    if (this.#spentMs > ALL_RENDERS_MS) throw new Error('template render limit exceeded');
    const parsed = this.#parse();
    const start = performance.now();
    const result = String(engineFor(this.#syntax).renderSync(parsed, { ...values, ...this.secrets }));
    this.#spentMs += performance.now() - start;
    if (result.length > MOST_MEMORY) throw new Error('memory alloc limit exceeded');
    if (this.#syntax === 'json' && !isJson(result)) throw new Error('the result is not JSON');
    return result;
  }

  #parse(): LiquidJs.Template[] {
    return (this.#parsed ??= engineFor(this.#syntax).parse(this.#source));
  }
}

export function faultOf(error: unknown): string {
  return messageOf(error).replace(/, line:(\d+), col:\d+.*/s, ' (line $1 of the template)');
}

const engines: Partial<Record<Syntax, LiquidJs.Liquid>> = {};

function engineFor(syntax: Syntax): LiquidJs.Liquid {
  return (engines[syntax] ??= createEngine(syntax));
}

interface FilterCall {
  context: LiquidJs.Context;
}

function createEngine(syntax: Syntax): LiquidJs.Liquid {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- checking a config cannot wait for an import
  const { Liquid, toValue, filters } = createRequire(import.meta.url)('liquidjs') as typeof LiquidJs;
  const textOf = (output: unknown): string => {
    const value: unknown = toValue(output) ?? '';
    if (Array.isArray(value)) return value.map(textOf).join('');
    return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  };
  // The library counts what its filters make, but not what is written out.
  function counted(this: FilterCall, value: unknown): string {
    const text = textOf(value);
    this.context.memoryLimit.use(text.length);
    return text;
  }
  const liquid = new Liquid({
    templates: {},
    strictFilters: true,
    ownPropertyOnly: true,
    timezoneOffset: 0,
    locale: 'en-US',
    parseLimit: LONGEST_SOURCE,
    renderLimit: RENDER_MS,
    memoryLimit: MOST_MEMORY,
    outputEscape(this: FilterCall, value: unknown) {
      return ESCAPES[syntax](counted.call(this, value));
    },
  });
  for (const tag of ['include', 'render', 'layout']) delete liquid.tags[tag];
  liquid.registerFilter('raw', { raw: true, handler: counted });
  // What a filter has already escaped for this syntax is not escaped again.
  liquid.registerFilter('json', {
    raw: syntax === 'json',
    handler(this: FilterCall, value: unknown) {
      return counted.call(this, JSON.stringify(toValue(value) ?? null));
    },
  });
  const name = { text: '', json: '', form: 'url_encode', url: 'url_encode', xml: 'escape' }[syntax];
  const handler = filters[name];
  if (typeof handler === 'function') liquid.registerFilter(name, { raw: true, handler });
  return liquid;
}
