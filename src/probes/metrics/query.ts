/** The part of PromQL that `select` takes: selectors, one aggregation around each, and `or` between them. */
import { RE2JS } from 're2js';
import { own } from '../../schema/data.ts';
import { messageOf } from '../../text/errors.ts';
import { didYouMean } from '../../text/suggest.ts';
import { listed } from '../../text/words.ts';

export const NAME_LABEL = '__name__';
const AGGREGATIONS = ['sum', 'min', 'max', 'avg', 'count'] as const;
export type Aggregation = (typeof AGGREGATIONS)[number];

export interface Matcher {
  label: string;
  /** The only value that passes, where there is one. */
  exactly: string | undefined;
  test(value: string): boolean;
}

export interface Selector {
  aggregation: Aggregation | undefined;
  /** On the metric's name. There is at least one. */
  names: Matcher[];
  labels: Matcher[];
}

export interface Query {
  /** The first that matches anything gives the value. */
  selectors: Selector[];
  otherwise: number | undefined;
}

export class QueryError extends Error {
  readonly help: string | undefined;

  constructor(message: string, help?: string) {
    super(message);
    this.help = help;
  }
}

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|-?\d[\d.]*(?:e[+-]?\d+)?|[a-z_:][\w:]*|=~|!~|!=|\S/gis;
const MOST_TOKENS = 10_000;
const WORD = /^[a-z_:]/i;
const QUOTED = /^["'`]./s;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\\': '\\', '"': '"', "'": "'" };
const IN_ASSERTIONS = 'select the counter itself, and read rate.NAME or increase.NAME in an assertion';
const HELP_BY_TOKEN: Record<string, string> = {
  '[': IN_ASSERTIONS,
  '.': 'quote a name that has dots: {"http.server.requests"}',
  by: 'give each group a name of its own in select',
  '=': 'compare in expect; a label takes =, !=, =~ or !~',
  ...Object.fromEntries(['+', '-', '*', '/', '<', '>'].map((sign) => [sign, 'calculate and compare in expect'])),
};

/** Throws a {@link QueryError}. */
export function parseQuery(source: string): Query {
  const tokens = tokensOf(source);
  const query: Query = { selectors: [termOf(tokens)], otherwise: undefined };
  while (query.otherwise === undefined && accept(tokens, 'or')) {
    if (accept(tokens, 'vector')) throw new QueryError('vector() is not needed', 'write the number alone: or 0');
    if (Number.isFinite(Number(tokens[0]))) query.otherwise = Number(tokens.shift());
    else query.selectors.push(termOf(tokens));
  }
  if (tokens.length > 0) throw unexpected(tokens, 'the end');
  return query;
}

function tokensOf(source: string): string[] {
  const tokens: string[] = [];
  for (const [token] of source.matchAll(TOKEN)) {
    if (tokens.push(token) > MOST_TOKENS)
      throw new QueryError(`it is over the limit of ${MOST_TOKENS} words and signs`);
    // A quote that is never closed is a fault, and each later one would search to the end again.
    if (token === '"' || token === "'") break;
  }
  return tokens;
}

function termOf(tokens: string[]): Selector {
  const [word = '', next] = tokens;
  if (next !== '(') return selectorOf(tokens, undefined);
  const aggregation = AGGREGATIONS.find((each) => each === word);
  if (!aggregation) throw unknownFunction(word);
  tokens.splice(0, 2);
  if (tokens[1] === '(') throw unknownFunction(tokens[0] ?? '');
  const selector = selectorOf(tokens, aggregation);
  if (tokens[0] === 'or') throw new QueryError(`or cannot stand inside ${word}()`, `write ${word}(a) or ${word}(b)`);
  if (!accept(tokens, ')')) throw unexpected(tokens, ')');
  return selector;
}

function unknownFunction(word: string): QueryError {
  const known = `use one of ${listed(AGGREGATIONS, 'and')}, once`;
  const hint = AGGREGATIONS.some((each) => each === word) ? undefined : didYouMean(word, AGGREGATIONS);
  return new QueryError(
    `${word}() cannot be used here`,
    /^(i?rate|increase)$/.test(word) ? IN_ASSERTIONS : (hint ?? known),
  );
}

function selectorOf(tokens: string[], aggregation: Aggregation | undefined): Selector {
  const matchers = WORD.test(tokens[0] ?? '') ? [matcher(NAME_LABEL, '=', tokens.shift() ?? '')] : [];
  if (accept(tokens, '{')) {
    while (!accept(tokens, '}')) {
      matchers.push(matcherOf(tokens));
      if (tokens[0] !== '}' && !accept(tokens, ',')) throw unexpected(tokens, 'a comma or }');
    }
  } else if (matchers.length === 0) throw unexpected(tokens, 'the name of a metric');
  const names = matchers.filter(({ label }) => label === NAME_LABEL);
  if (names.length === 0) throw new QueryError('it names no metric', 'put a name before the {, or match __name__');
  return { aggregation, names, labels: matchers.filter(({ label }) => label !== NAME_LABEL) };
}

function matcherOf(tokens: string[]): Matcher {
  const [first = '', operator = '', value = ''] = tokens;
  if (!WORD.test(first) && !QUOTED.test(first)) throw unexpected(tokens, 'a label or }');
  tokens.shift();
  if (QUOTED.test(first) && (operator === ',' || operator === '}')) return matcher(NAME_LABEL, '=', unquote(first));
  if (!['=', '!=', '=~', '!~'].includes(operator)) throw unexpected(tokens, '=, !=, =~ or !~');
  tokens.shift();
  if (!QUOTED.test(value)) throw unexpected(tokens, 'a value in quotes');
  tokens.shift();
  return matcher(QUOTED.test(first) ? unquote(first) : first, operator, unquote(value));
}

function matcher(label: string, operator: string, operand: string): Matcher {
  const wanted = operator.startsWith('=');
  if (!operator.endsWith('~'))
    return { label, exactly: wanted ? operand : undefined, test: (value) => (value === operand) === wanted };
  try {
    const pattern = RE2JS.compile(operand, RE2JS.DOTALL);
    return { label, exactly: undefined, test: (value) => pattern.testExact(value) === wanted };
  } catch (error) {
    throw new QueryError(messageOf(error).replace('(?s)', ''), 'patterns are in RE2 syntax, where any text is .*');
  }
}

function unquote(token: string): string {
  if (token.startsWith('`')) return token.slice(1, -1);
  return token.slice(1, -1).replace(/\\(.)/gs, (escape, char: string) => {
    const meant = own(ESCAPES, char);
    if (meant === undefined)
      throw new QueryError(`unknown escape ${escape}`, 'double the backslash, or quote with backticks');
    return meant;
  });
}

function accept(tokens: string[], token: string): boolean {
  return tokens[0] === token && tokens.shift() !== undefined;
}

function unexpected([found]: string[], wanted: string): QueryError {
  return new QueryError(
    `expected ${wanted}, but ${found === undefined ? 'it ends' : `found ${found}`}`,
    own(HELP_BY_TOKEN, found ?? ''),
  );
}
