import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Language } from '../../src/assertions/language.ts';
import { translate } from '../../src/importers/gatus/condition.ts';
import { Unsupported } from '../../src/importers/importer.ts';
import { http } from '../../src/probes/http/index.ts';

const language = new Language({ ms: { type: 'double', description: '' }, ...http.variables });
const SEEDED = { seed: 10, numRuns: 400 };

function passes(condition, body: any, more = {}) {
  const expression = language.compile(translate(condition, { probe: 'http' }).cel ?? 'true');
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  const values = {
    status: 200n,
    ms: 12.5,
    body: text,
    get json() {
      return JSON.parse(text);
    },
    ...more,
  };
  try {
    return expression.evaluate(values) === true;
  } catch {
    return false;
  }
}

describe('a condition has the verdict that Gatus gives it', () => {
  it.each([
    ['[STATUS] == any(200, 429)', '', true],
    ['[STATUS] != any(200, 429)', '', false],
    ['[status] == pat(2*)', '', true],
    ['300 > [STATUS]', '', true],
    ['[RESPONSE_TIME] < 1s', '', true],
    ['[RESPONSE_TIME] < 12', '', false],
    ['[BODY] == OK', ' OK\n', true],
    ['[BODY] == pat(*say "hi" \\* it\'s*)', 'they say "hi" * it\'s\nfine', true],
    ['[BODY] != pat(*error*)', 'an error', false],
    ['[BODY] == pat(v[0-9].?)', 'v1.x', true],
    ['[BODY] == pat(v[^0-9].?)', 'v1.x', false],
    ['[BODY].state == 0', { state: '0' }, true],
    ['[BODY].ok == true', { ok: 'true' }, true],
    ['[BODY].name == "x"', { name: 'x' }, false],
    ['[BODY].a-b.in[1]["c.d"] == x', { 'a-b': { in: [0, { 'c.d': 'x' }] } }, true],
    ['[BODY][0].id == 1', [{ id: 1 }], true],
    ['[BODY].state != failed', {}, true],
    ['[BODY].load > 0.5', { load: 0.9 }, false],
    ['[BODY].age < 10', {}, true],
    ['[BODY].took < 500ms', { took: '300ms' }, true],
    ['[BODY].took < 500ms', { took: '1.5s' }, false],
    ['[BODY].took < 1s', { took: 999 }, true],
    ['[BODY].up == [BODY].all', { up: 3, all: '3' }, true],
    ['[BODY].up >= [BODY].all', { up: 2, all: 3 }, false],
    ['[BODY].nodes[*].up == true', { nodes: [{ up: true }, { up: false }] }, false],
    ['[BODY].nodes[*] > 1', { nodes: [2, 3] }, true],
    ['[BODY].nodes[*].up == true', { nodes: [] }, false],
    ['len([BODY].items) == 2', { items: [1, 2] }, true],
    ['len([BODY].items) < 2', {}, true],
    ['len([BODY]) == 2', [7, 8], true],
    ['len([BODY]) == 2', 'é', true],
    ['has([BODY].errors) == false', { errors: null }, true],
    ['has([BODY].errors) == false', { errors: [] }, false],
    ['has([BODY].a.b) == true', { a: 1 }, false],
    ['has([BODY]) != false', 'x', true],
  ])('%s on %j', (condition, body, verdict) => {
    expect(passes(condition, body)).toBe(verdict);
  });

  it.each([
    ['> 48h', 2.1, true],
    ['> 48h', 1.9, false],
    ['> 90m', 0.07, true],
    ['> 90m', 0.06, false],
  ])('[CERTIFICATE_EXPIRATION] %s with %d days left', (rest, daysLeft, verdict) => {
    expect(passes(`[CERTIFICATE_EXPIRATION] ${rest}`, '', { cert: { daysLeft } })).toBe(verdict);
  });

  const number = fc.integer({ min: -12, max: 12 }).map((quarters) => quarters / 4);

  it('for == and !=, which compare text', () => {
    const scalar = fc.oneof(number, fc.boolean(), fc.constantFrom('up', 'a"b', "it's", 'a\\b', '${{ x }}'));
    const value = fc.oneof(scalar, scalar.map(String), fc.constantFrom(undefined, null));
    const agrees = (actual, options, operator) => {
      const isEqual = actual !== undefined && actual !== null && options.map(String).includes(String(actual));
      const right = options.length > 1 ? `any(${options.join(', ')})` : options[0];
      expect(passes(`[BODY].v ${operator} ${right}`, { v: actual })).toBe(isEqual === (operator === '=='));
    };
    fc.assert(
      fc.property(value, fc.array(scalar, { minLength: 1, maxLength: 6 }), fc.constantFrom('==', '!='), agrees),
      SEEDED,
    );
  });

  it('for an order, which cuts off fractions and takes what is missing for 0', () => {
    const ORDERS = { '<': (a, b) => a < b, '<=': (a, b) => a <= b, '>': (a, b) => a > b, '>=': (a, b) => a >= b };
    const value = fc.oneof(number, number.map(String), fc.constant(undefined));
    const agrees = (actual, operator, limit) => {
      const verdict = ORDERS[operator](Math.trunc(Number(actual ?? 0)), Math.trunc(limit));
      expect(passes(`[BODY].v ${operator} ${limit}`, { v: actual })).toBe(verdict);
    };
    fc.assert(fc.property(value, fc.constantFrom(...Object.keys(ORDERS)), number, agrees), SEEDED);
  });

  it('for a pattern', () => {
    const matches = ([first, ...rest]: any, text) => {
      if (first === undefined) return text === '';
      if (first === '*') return matches(rest, text) || (text !== '' && matches([first, ...rest], text.slice(1)));
      return text !== '' && (first === '?' || first === text[0]) && matches(rest, text.slice(1));
    };
    const made = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 4 });
    const agrees = (glob, text) => {
      expect(passes(`[BODY] == pat(${glob})`, text)).toBe(matches(glob, text.trim()));
    };
    fc.assert(fc.property(made('*', '*', '?', 'a', '.', ' ', '"'), made('a', '.', ' ', '"', '\n'), agrees), SEEDED);
  });
});

it('any text gives an assertion that compiles, or a reason', () => {
  const words = [
    '[BODY]',
    '[STATUS]',
    '[IP]',
    '.a',
    '[0]',
    '[*]',
    '[',
    ']',
    'len(',
    'has(',
    'pat(',
    'any(',
    ')',
    '1',
    '1s',
    '*',
    '"',
    '\\',
    ',',
  ];
  const side = fc.string({ unit: fc.constantFrom(...words), minLength: 1, maxLength: 3 });
  const left = fc.oneof(side, fc.constantFrom('[BODY]', '[BODY].a', 'len([BODY].a)', 'has([IP])', '[STATUS]'));
  let compiled = 0;
  const isSound = (a, operator, b) => {
    try {
      language.compile(translate(`${a} ${operator} ${b}`, { probe: 'http' }).cel ?? 'true');
      compiled++;
      return true;
    } catch (error) {
      return error instanceof Unsupported;
    }
  };
  fc.assert(fc.property(left, fc.constantFrom('==', '!=', '<', '>='), side, isSound), { ...SEEDED, numRuns: 1500 });
  expect(compiled).toBeGreaterThan(200);
});
