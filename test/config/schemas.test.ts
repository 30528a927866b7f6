import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { channels } from '../../src/channels/registry.ts';
import { settingsSchema } from '../../src/config/settings-schema.ts';
import { taskSchema } from '../../src/config/task-schema.ts';
import { languageOf, probes } from '../../src/probes/registry.ts';
import { ROOT } from '../support/cli.ts';
import { minimal } from '../support/config.ts';

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');
const committed = (name) => JSON.parse(read('schemas', `${name}.schema.json`));
const validators = {};
// Each is megabytes of code, so it is compiled once, and not optimised.
const options = {
  strictTypes: false,
  strictRequired: false,
  keywords: ['patternErrorMessage'],
  inlineRefs: false,
  code: { optimize: false },
};
const compile = (name) => (validators[name] ??= new Ajv(options).compile(committed(name)));

describe('the committed schemas', () => {
  it.each([
    ['resolved-task', taskSchema],
    ['resolved-settings', settingsSchema],
  ])('%s is the one that the loader uses', (name, schema) => {
    expect(committed(name)).toEqual({ ...schema, $schema: expect.any(String), title: expect.any(String) });
    expect(compile(name)({ nonsense: 1 })).toBe(false);
  });

  it("accept this repository's config as it is written", () => {
    expect(compile('settings')(parse(read('watchbill.yaml')))).toBe(true);
    const files = readdirSync(join(ROOT, 'tasks')).filter((name) => name.endsWith('.yaml'));
    for (const name of files) expect(compile('task')(parse(read('tasks', name)))).toBe(true);
  });

  it.each([
    [{ retry: { times: '${{ vars.n }}' }, timeout: null, 'x-a': 1, tags: { v: 1 } }, true],
    [{ timout: '5s' }, false],
    [{ every: 30 }, false],
    [{ http: { methd: 'GET' } }, false],
    [{ id: undefined }, false],
  ])('judge a task with %j for an editor', (change, isValid) => {
    expect(compile('task')(minimal('a', change))).toBe(isValid);
  });
});

function undescribed(schema, path) {
  return Object.entries<any>(schema.properties ?? {}).flatMap(([name, field]) => [
    ...(field.description ? [] : [`${path}.${name}`]),
    ...[field, field.items, field.additionalProperties]
      .filter(Boolean)
      .flatMap((each) => undescribed(each, `${path}.${name}`)),
  ]);
}

describe('every kind', () => {
  it('describes all of its fields', () => {
    expect([...undescribed(taskSchema, 'task'), ...undescribed(settingsSchema, 'settings')]).toEqual([]);
  });

  it('of probe is registered, loads, and offers ms and previous', async () => {
    const folders = readdirSync(join(ROOT, 'src/probes'), { withFileTypes: true }).filter((entry) =>
      entry.isDirectory(),
    );
    expect(folders.map(({ name }) => name).toSorted()).toEqual(probes.names.toSorted());
    for (const kind of Object.values(probes.all)) {
      expect(typeof (await kind.load?.())?.prepare).toBe(kind === probes.all.heartbeat ? 'undefined' : 'function');
      expect(languageOf(kind).compile('ms > previous.ms').reads).toHaveLength(2);
    }
  });

  it('of probe agrees with the others on the type of a field in a made-up response', () => {
    const types = {};
    for (const [name, { type }] of Object.values(probes.all).flatMap(({ sample }) => Object.entries(sample)))
      expect([name, type]).toEqual([name, (types[name] ??= { type }).type]);
  });

  it('of channel is registered and loads', async () => {
    const senders = readdirSync(join(ROOT, 'src/channels/senders'));
    expect(senders.toSorted()).toEqual(channels.names.map((name) => `${name}.ts`).toSorted());
    for (const kind of Object.values(channels.all)) expect(typeof (await kind.load()).send).toBe('function');
  });
});
