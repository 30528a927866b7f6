import { accessSync, constants, mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Page } from '../../server/paging.ts';
import type { SwitchView } from '../../server/switches.ts';
import { LOG_LEVELS, MOST_RUNS } from '../../telemetry/switches/limits.ts';
import type { SwitchName, ThreadProfile } from '../../telemetry/switches/switches.ts';
import { messageOf, UsageError } from '../../text/errors.ts';
import { listed, printable } from '../../text/words.ts';
import { rfc3339 } from '../../time/clock.ts';
import { Client, type ClientOptions } from '../client.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson, table } from '../output.ts';

interface Options extends CommonOptions, ClientOptions {
  for?: string;
  out?: string;
  reason?: string;
}

export default async function change(options: Options, name?: SwitchName, value?: string): Promise<number> {
  const isEnd = name === 'trace' && value === 'off';
  if (options.for !== undefined && name !== 'profile' && (name !== 'trace' || isEnd))
    throw new UsageError('--for goes only with a profile, or the trace of a task');
  if (options.out !== undefined && name !== 'profile') throw new UsageError('--out goes only with a profile');
  if (name === undefined) return list(options);
  if (name === 'profile') {
    if (value !== undefined) throw new UsageError('profile takes no value: give its length with --for');
    return profile(options);
  }
  const [path, fields] = isEnd ? ['trace/end', {}] : [name, { value: checked(name, value), for: options.for }];
  const view = await new Client(options).act<SwitchView>(`/switches/${path}`, { ...fields, reason: options.reason });
  if (options.format === 'json') printJson(view);
  else if (name !== 'trace') print(`${name} is ${view.value} until it is changed, or the runtime restarts.`);
  else if (isEnd) print('No task is traced.');
  else
    print(
      `Tracing ${view.value} in the runtime's log until ${view.until}. To end it sooner: watchbill switch trace off`,
    );
  return 0;
}

function checked(name: Exclude<SwitchName, 'profile'>, value = ''): string | number {
  if (name === 'trace') {
    if (value) return value;
    throw new UsageError('trace takes the id of a task, or off');
  }
  if (name === 'log-level') {
    if (LOG_LEVELS.includes(value)) return value;
    throw new UsageError(`log-level takes ${listed(LOG_LEVELS, 'or')}`);
  }
  if (/^[1-9]\d*$/.test(value) && Number(value) <= MOST_RUNS) return Number(value);
  throw new UsageError(`max-runs takes a whole number from 1 to ${MOST_RUNS}`);
}

async function list(options: Options): Promise<number> {
  const page = await new Client(options).call<Page<SwitchView>>('GET', '/switches');
  const rows = page.items.map(({ name, value, actor, since, until }) =>
    [name, value === true ? 'on' : String(value || 'off'), actor ?? '', since ?? '', until ?? ''].map(printable),
  );
  if (options.format === 'json') printJson(page);
  else print(table(['SWITCH', 'VALUE', 'BY', 'SINCE', 'UNTIL'], rows));
  return 0;
}

async function profile(options: Options): Promise<number> {
  const { out = '.', reason, format } = options;
  const client = new Client(options);
  const saving = (write: () => void): void => {
    try {
      write();
    } catch (error) {
      throw new UsageError(`cannot save profiles in ${out}: ${messageOf(error)}`);
    }
  };
  saving(() => {
    mkdirSync(out, { recursive: true });
    accessSync(out, constants.W_OK);
  });
  const stamp = rfc3339(Date.now()).replace(/[-:.]/g, '');
  const { profiles } = await client.act<{ profiles: ThreadProfile[] }>('/switches/profile', {
    for: options.for,
    reason,
  });
  const saved = profiles.map(({ thread, profile: recorded }) => {
    const file = resolve(out, `watchbill-${stamp}-${thread.replace(/[^\w-]/g, '_')}.cpuprofile`);
    if (recorded) saving(() => writeFileSync(file, JSON.stringify(recorded)));
    return { thread, file: recorded && file };
  });
  if (format === 'json') printJson({ profiles: saved });
  else print(...saved.map(({ thread, file }) => (file ? `Saved ${file}` : `The ${thread} thread gave no profile.`)));
  return saved.every(({ file }) => file) ? 0 : 1;
}
