import { expect, it } from 'vitest';
import { SECOND } from '../../src/time/duration.ts';
import { SERVICES, standIn } from '../channels/stand-ins.ts';
import { simulate } from '../support/simulation.ts';
import { vitals } from './support.ts';

async function fullDisk() {
  const sim = simulate([]);
  for (sim.machine.vitals of [vitals({ free: 0 }), vitals()]) await sim.flow(2 * SECOND);
  return sim.messages;
}

it.each(Object.keys(SERVICES))("%s takes a worker's alert and its end", async (kind) => {
  const [service, [firing, resolved]] = [await standIn(kind), await fullDisk()];
  const first = await service.deliver(firing);
  expect(first.text).toMatch(/^CRITICAL: Watchbill is short of disk space: .data has 0 MiB free/);
  const last = await service.deliver(resolved);
  const ending = kind === 'pagerduty' ? `${last.json.event_action} ${last.json.dedup_key}` : last.text;
  expect(ending).toContain(kind === 'pagerduty' ? `resolve ${first.json.dedup_key}` : 'RESOLVED: Watchbill has enough');
});
