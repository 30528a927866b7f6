import { http } from '../http/index.ts';
import type { ProbeKind } from '../probe.ts';
import { problems } from './problems.ts';
import { durationName, sample, schema, variables, type StepsSample, type StepsSpec } from './spec.ts';

export const steps = {
  schema,
  problems,
  sample: { ...http.sample, steps: sample.properties.steps },
  variables,
  fieldsIn: (spec) => ({
    steps: spec.flatMap(({ capture = {} }) => Object.keys(capture)),
    results: spec.map(({ name }) => name),
    numbers: spec.map(({ name }) => durationName(name)),
  }),
  storedComplaints: { unlessRead: ['status'] },
  load: () => import('./run.ts'),
} as const satisfies ProbeKind<StepsSpec, StepsSample>;
