/** The checks of `doctor`. None changes anything, or talks to anyone but the runtime. */
import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { troubles } from '../board/troubles.ts';
import { findingText, hasErrors } from '../config/finding.ts';
import { openFileLimit } from '../host/file-limit.ts';
import { servicesOf } from '../lint/credentials.ts';
import { stateHome } from '../runtime/data-directory.ts';
import { secretNamesIn, secretReference } from '../secrets/references.ts';
import { Vault } from '../secrets/vault.ts';
import type { StatusView } from '../server/status.ts';
import { git } from '../source/git.ts';
import { readDirectory } from '../source/read-directory.ts';
import { messageOf } from '../text/errors.ts';
import { MiB } from '../text/size.ts';
import { plural, someOf } from '../text/words.ts';
import { SECOND } from '../time/duration.ts';
import { Client, NoRuntime, type ClientOptions } from './client.ts';
import { clusterLine } from './status-report.ts';
import { Workspace } from './workspace.ts';

export interface DoctorOptions extends ClientOptions {
  secretsDir?: string | undefined;
}

type Result = 'ok' | 'warn' | 'fail';
type Answer = [result: Result, detail: string];

/** `--diff-merges` came with it. */
const LEAST_GIT = '2.31';
const LEAST_OPEN_FILES = 4096;

const CHECKS: Record<string, (options: DoctorOptions) => Answer | Promise<Answer>> = {
  node() {
    const { node, tz = '' } = process.versions;
    const isOld = parseInt(tz) < new Date().getUTCFullYear() - 1;
    return isOld
      ? ['warn', `${node}, whose time zone data (${tz}) may put cron tasks an hour off: use a newer Node`]
      : ['ok', `${node}, time zone data ${tz}`];
  },
  async git() {
    const version = /\d+\.\d+\S*/.exec(await git('/', ['version']))?.[0] ?? '';
    const isOld = version.localeCompare(LEAST_GIT, 'en', { numeric: true }) < 0;
    return isOld ? ['fail', `${version}, and ${LEAST_GIT} or later is needed`] : ['ok', version];
  },
  async sqlite() {
    const { default: Database } = await import('better-sqlite3');
    const database = new Database(':memory:');
    const version = database.prepare('select sqlite_version()').pluck().get();
    database.close();
    return ['ok', String(version)];
  },
  'open files'() {
    const limit = openFileLimit();
    return limit < LEAST_OPEN_FILES
      ? ['warn', `at most ${limit}, which caps runs in flight: raise ulimit -n`]
      : ['ok', `at most ${limit}`];
  },
  'data directory'({ data }) {
    const wanted = resolve(data ?? stateHome());
    let existing = wanted;
    while (!existsSync(existing)) existing = dirname(existing);
    accessSync(`${existing}/.`, constants.W_OK);
    const { bavail, bsize } = statfsSync(existing);
    const free = Math.floor((bavail * bsize) / MiB);
    return [
      free < 50 ? 'fail' : free < 1024 ? 'warn' : 'ok',
      `${wanted}, with ${free.toLocaleString('en-US')} MiB free`,
    ];
  },
  async config({ directory, secretsDir }) {
    if (readDirectory(directory).length === 0) return ['warn', `none in ${resolve(directory)}: name it with -C`];
    const { findings, tasks, settings } = await new Workspace(directory).onDisk();
    if (hasErrors(findings) && findings[0])
      return ['fail', `${plural(findings.length, 'problem')}: ${findingText(findings[0])}`];
    const vault = new Vault(process.env, secretsDir);
    const missing: string[] = [];
    for (const name of new Set(
      secretNamesIn(JSON.stringify([servicesOf(settings.settings), tasks.map(({ spec }) => spec)])),
    ))
      await vault.reveal(secretReference(name)).catch(() => missing.push(name));
    const valid = `${plural(tasks.length, 'task')}, valid`;
    return missing.length > 0
      ? ['warn', `${valid}, but these secrets are not set here: ${someOf(missing)}`]
      : ['ok', valid];
  },
  async runtime(options) {
    const asked = Date.now();
    const status = await new Client(options).call<StatusView>('GET', '/status');
    const [found, theirs] = [troubles(status), Date.parse(status.clock.now)];
    if (status.revision.appliedAt === null) found.push('no revision is applied');
    if (status.tasks.stale > 0) found.push(plural(status.tasks.stale, 'stale task'));
    const { cluster } = status;
    if (theirs < asked - SECOND || theirs > Date.now() + SECOND)
      found.push(`${cluster ? "the manager's" : 'its'} clock differs from this machine's`);
    if (cluster?.workers === 1) found.push('the cluster has one worker, so none can take over from it');
    if (cluster && cluster.versions.length > 1) found.push(`its workers run the versions ${someOf(cluster.versions)}`);
    if (found.length > 0) return [canMissAPage(status) ? 'fail' : 'warn', found.join('; ')];
    return [
      'ok',
      `version ${status.version}, ${plural(status.tasks.total, 'task')}${cluster ? `, ${clusterLine(cluster)}` : ''}`,
    ];
  },
};

function canMissAPage({ healthy, revision, tasks, store, outbox, cluster }: StatusView): boolean {
  if (cluster && (cluster.unassigned > 0 || cluster.stalled.length > 0)) return true;
  const isBlind = !healthy || revision.appliedAt === null || tasks.stale > 0 || store.error !== null;
  return isBlind || outbox.some(({ lastError }) => lastError);
}

export async function examine(options: DoctorOptions): Promise<{ name: string; result: Result; detail: string }[]> {
  const checks = [];
  for (const [name, check] of Object.entries(CHECKS)) {
    const [result, detail] = await Promise.resolve(options)
      .then(check)
      .catch((error: unknown): Answer => [error instanceof NoRuntime ? 'warn' : 'fail', messageOf(error)]);
    checks.push({ name, result, detail });
  }
  return checks;
}
