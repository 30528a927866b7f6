import { Language, type Variables } from '../../assertions/language.ts';
import {
  count,
  duration,
  fields,
  listOf,
  mapOf,
  matching,
  text,
  withDefault,
  type Infer,
} from '../../schema/fields.ts';
import { timingVariable } from '../connection-values.ts';
import { http } from '../http/index.ts';
import { storedNumber } from '../stored.ts';

export const stepSchema = fields(
  'A step: one request, with the fields of `http`.',
  {
    name: matching(
      'What failures and `results` call it.',
      '^[A-Za-z][\\w-]{0,63}$',
      'must be up to 64 letters, digits, dashes and underscores, and start with a letter',
    ),
    ...http.schema.properties,
    expect: listOf(
      'CEL conditions on its response. Its status must be 2xx, unless one of them reads `status`.',
      text(),
    ),
    capture: mapOf(
      'CEL expressions on its response, by name. Later steps use the values as `${{ steps.NAME }}`.',
      text(),
    ),
    needs: withDefault(
      duration('With less of the timeout left than this, the run fails and does not start the step.'),
      '20ms',
    ),
  },
  ['name', 'url'],
);

export const schema = {
  ...listOf(
    'Sends HTTP requests in turn, which share cookies and captured values. The first that fails ends the run.',
    stepSchema,
  ),
  minItems: 1,
} as const;

export type StepSpec = Infer<typeof stepSchema>;
export type StepsSpec = StepSpec[];

const stepSample = fields('A made-up response.', {
  ...http.sample,
  ms: withDefault(count('How much of the timeout it takes.', 0, 86_400_000), 0),
});

export const sample = fields('Made-up responses. The fields beside `steps` are for the last step.', {
  ...http.sample,
  steps: mapOf(
    'For a `steps` probe, a response by the name of each step. The default is an empty success.',
    stepSample,
  ),
});

export type StepsSample = Infer<typeof sample>;

/** The name under which a step's time is stored. */
export function durationName(step: string): string {
  return `${step.replaceAll('-', '_')}_ms`;
}

export const RESULT_FIELDS = ['status', 'ms', 'url', 'headers', 'ip', 'timing', 'cert'];

export const variables = {
  ...http.variables,
  timing: {
    ...timingVariable,
    description: "Milliseconds in each phase: of all steps, or in a step's expressions its own.",
  },
  cookies: { type: 'map<string, string>', description: 'The cookies that the final URL would now get, by name.' },
  steps: { type: 'map', description: 'The captured values by name, as in `json.id == steps.orderId`.' },
  results: {
    type: 'map',
    description: `By the name of each step, its ${RESULT_FIELDS.map((name) => `\`${name}\``).join(', ')}: \`results.login.ms < 500\`.`,
    stored: storedNumber(([step, field]) => field === 'ms' && durationName(String(step))),
  },
} as const satisfies Variables;

/** For a step's `expect` and `capture`. */
export const stepLanguage = new Language({
  ms: { type: 'double', description: 'How long the step took, in milliseconds.' },
  ...variables,
});
