/** A suite of HTTP endpoints as the steps of one probe. */
import { mapStrings } from '../../schema/data.ts';
import { quoted } from '../cel.ts';
import type { Draft } from '../draft.ts';
import { Names, slug } from '../ids.ts';
import { Unsupported, type Task } from '../importer.ts';
import type { Field } from '../input/field.ts';
import { hasMark } from '../marks.ts';
import { assertionsOf } from './assertions.ts';
import { requestOf, timeoutOf } from './endpoint.ts';
import { parseOperand } from './operand.ts';
import { valueOf } from './values.ts';

/** `time` is what the steps may take together. */
export function stepsOf(suite: Field, draft: Draft): { steps: NonNullable<Task['steps']>; time: number } {
  // The context's values as requests and as assertions use them.
  const texts = new Map(flattened(suite.get('context')));
  const context = new Map([...texts].flatMap(([key, text]) => (hasMark(text) ? [] : [[key, quoted(text)] as const])));
  const [stepNames, captureNames] = [new Names('_'), new Names('_')];
  const identifier = (text: string): string =>
    slug(text)
      .replace(/\W/g, '_')
      .replace(/^(?![a-z])/, 'step');
  const fill = (text: string): string =>
    text.replace(/\[CONTEXT\]\.([\w.-]+)/g, (_, key: string) => {
      const value = texts.get(key);
      if (value === undefined) throw new Unsupported(`nothing sets [CONTEXT].${key} before it is used`);
      return value;
    });

  const endpoints = suite.get('endpoints').items();
  const steps = endpoints.map((endpoint) => {
    if (!/^(https?:|\uFDD0|\[CONTEXT\])/.test(endpoint.get('url').required()) || endpoint.get('dns').isSet)
      throw new Unsupported('only a suite of HTTP endpoints can become the steps of a task', endpoint.place);
    if (endpoint.get('always-run').flag())
      draft.lose(endpoint.get('always-run').place, 'always-run is left out: the first step that fails ends the run');
    endpoint.ignore('group', 'ui', 'interval');
    const name = stepNames.claim(identifier(endpoint.get('name').text() ?? ''));
    const request = mapStrings(requestOf(endpoint, draft), fill);
    const expect = assertionsOf(endpoint, { probe: 'http', context }, draft);
    const capture: Record<string, string> = {};
    for (const [key, field] of endpoint.get('store').entries()) {
      const operand = parseOperand(field.known() ?? '');
      if (operand.kind !== 'placeholder') throw field.fault('must be a placeholder');
      const captured = captureNames.claim(identifier(key));
      capture[captured] = valueOf(operand, { probe: 'http', context }, []).cel;
      texts.set(key, draft.secrets.capture(captured));
      context.set(key, `steps.${captured}`);
    }
    return { name, ...request, expect, capture };
  });
  return { steps, time: endpoints.reduce((sum, endpoint) => sum + timeoutOf(endpoint, draft), 0) };
}

function flattened(map: Field, prefix = ''): [string, string][] {
  return map
    .entries()
    .flatMap(([key, field]) =>
      field.isMap ? flattened(field, `${prefix}${key}.`) : [[prefix + key, field.text() ?? '']],
    );
}
