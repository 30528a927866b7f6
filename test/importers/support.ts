import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Runner } from '../../src/engine/runner.ts';
import { convert } from '../../src/importers/convert.ts';
import { loadFiles } from '../../src/importers/vet.ts';
import { scratch } from '../support/files.ts';
import { surroundings } from '../support/probe.ts';
import { HOST, tcpServer } from '../support/wire.ts';

/** Imports the files, and loads the result as `validate` would. `hints.only` names the files to pass. */
export async function imported(format, sources, { only = Object.keys(sources), ...hints }: any = {}) {
  const directory = scratch(sources);
  return loaded(
    await convert(
      format,
      only.map((name) => join(directory, name)),
      hints,
    ),
    directory,
  );
}

export function loaded(conversion, directory) {
  const config = loadFiles(conversion.files.filter(({ path }) => path.endsWith('.yaml')));
  expect(config.findings).toEqual([]);
  expect(config.tasks).toHaveLength(conversion.imported);
  const relative = (text) => text.replaceAll(`${directory}/`, '');
  return {
    tasks: Object.fromEntries(config.tasks.map(({ id, spec }) => [id, spec])) as any,
    settings: config.settings.settings as any,
    files: Object.fromEntries(conversion.files.map(({ path, text }) => [path, text])) as any,
    notes: relative(conversion.notes.join('\n')),
    skipped: conversion.skipped.map(({ name, file, line, row, reason }) =>
      relative(`${file}:${line ?? row} ${name}: ${reason}`),
    ),
    secrets: Object.fromEntries(conversion.secrets.map(({ name, from }) => [name, from])),
    /** All that is written or printed. */
    everything: JSON.stringify(conversion),
  };
}

/** Runs each task once, with no retry and with time to spare on a busy machine. Their targets must be on loopback. */
export async function outcomes(tasks, options = {}) {
  const around = surroundings(options);
  const run = async ([id, spec]: any) => {
    const { outcome } = await new Runner({ ...spec, timeout: '50s', retry: { times: 0 } }, around).run(60_000);
    return [id, outcome];
  };
  return Object.fromEntries(await Promise.all(Object.entries(tasks).map(run)));
}

/** A port that refuses connections. A client holds it, so no server of another test is given it meanwhile. */
export async function refusingPort() {
  const holder = connect({ host: HOST, port: (await tcpServer()).port, localAddress: HOST }).on('error', () => {});
  onTestFinished(() => void holder.destroy());
  await once(holder, 'connect');
  return holder.localPort;
}

export const endpoint = (name, more = {}) => ({
  name,
  url: 'https://a.test/',
  conditions: ['[STATUS] == 200'],
  ...more,
});

export const gatus = (config, hints?) => imported('gatus', { 'config.yaml': config }, hints);

export const probeJob = (name, module, targets, more = {}) => ({
  job_name: name,
  metrics_path: '/probe',
  params: { module: [module] },
  static_configs: [{ targets }],
  relabel_configs: [{ source_labels: ['__address__'], target_label: '__param_target' }],
  ...more,
});
