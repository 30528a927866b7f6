/** What a process has before it manages or runs anything, whether it is alone or in a cluster. */
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Logger } from 'pino';
import { TrustedProxy, type ProxyOptions } from '../access/proxy.ts';
import type { Role } from '../access/roles.ts';
import { Site } from '../access/site.ts';
import { createSend } from '../alerts/delivery.ts';
import { ShardPool, type PoolOptions } from '../engine/shard/pool.ts';
import { defaultMostRuns } from '../host/file-limit.ts';
import { NameResolver } from '../net/name-resolver.ts';
import type { Endpoint } from '../net/tcp.ts';
import { Vault } from '../secrets/vault.ts';
import { forgeAt } from '../source/commit-statuses.ts';
import { messageOf } from '../text/errors.ts';
import { systemClock as clock, type CancelTimer } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { chooseSigners, chooseSource, type SourceOptions } from './choose-source.ts';
import type { ChoreOptions } from './chores.ts';
import { ADDRESS_FILE, createToken, readToken, TOKEN_FILE, writeAddress } from './data-directory.ts';
import { claim } from './open-store.ts';

export interface RuntimeOptions extends SourceOptions, ChoreOptions, ProxyOptions {
  data?: string | undefined;
  secretsDir?: string | undefined;
  listen: Endpoint;
  publicUrl?: string | undefined;
  allowHost?: string[] | undefined;
  signInLink?: Role | 'none' | undefined;
  poll: number;
  threads: number;
  maxRuns?: number | undefined;
  allowExec?: boolean | undefined;
  allowPush?: boolean | undefined;
  forgeApi?: string | undefined;
  token: string | undefined;
  hookSecret: string | undefined;
  forgeToken: string | undefined;
  /** A PostgreSQL URL, which makes it a node of a cluster. */
  database?: string | undefined;
  name?: string | undefined;
  location?: string | undefined;
  lease?: number | undefined;
  log: Logger;
}

export interface Runtime {
  /** Where it listens, for when the data directory could not be told. */
  url?: string;
  /** Resolves with the reason, if it cannot go on. */
  failed?: Promise<string>;
  /** Drains and flushes. Resolves to whether everything was stored. */
  stop(): Promise<boolean>;
}

export type Premises = Awaited<ReturnType<typeof openPremises>>;

/** Refuses options that are wrong, and then claims the data directory. */
export async function openPremises(options: RuntimeOptions) {
  const { log, secretsDir } = options;
  const proxy = new TrustedProxy(options);
  const signers = chooseSigners(options);
  const forge = options.forgeApi === undefined ? undefined : forgeAt(options.forgeApi, options.forgeToken);
  const chosen = await chooseSource(options);
  const data = resolve(options.data ?? chosen.defaultData);
  const unlock = claim(data);
  const token = options.token ?? readToken(data) ?? createToken(data);
  const [resolver, vault] = [new NameResolver(), new Vault(process.env, secretsDir)];
  let ownUrl = '';
  let cancelRetry: CancelTimer | undefined;
  return {
    options,
    clock,
    log,
    proxy,
    signers,
    forge,
    chosen,
    data,
    token,
    resolver,
    vault,
    site: new Site(options),
    send: createSend(clock, vault, resolver, options.publicUrl),
    publicUrl: (): string => options.publicUrl ?? ownUrl,
    startPool: (hearers: Pick<PoolOptions, 'onRuns' | 'onClaims' | 'onLoss'>) =>
      new ShardPool({
        threads: options.threads,
        secretsDirectory: secretsDir,
        allowExec: options.allowExec ?? false,
        mostRuns: options.maxRuns ?? defaultMostRuns(),
        log,
        ...hearers,
      }),
    /** Tells people, and the command line, where it listens. */
    announce(url: string, source: string): void {
      ownUrl = url;
      const write = (): void => {
        try {
          writeAddress(data, { url, pid: process.pid, source });
        } catch (error) {
          // A full disk must not keep the checks from starting.
          if (!cancelRetry) log.warn(`commands need WATCHBILL_URL until the address is written: ${messageOf(error)}`);
          cancelRetry = clock.after(5 * SECOND, write);
        }
      };
      write();
      log.info({ url, data }, `listening on ${url}, with data in ${data}`);
      log.info(
        `look with "watchbill status", or at ${url}/api/v1/status with the bearer token in ${options.token ? 'WATCHBILL_TOKEN' : join(data, TOKEN_FILE)}`,
      );
    },
    leave(): void {
      cancelRetry?.();
      rmSync(join(data, ADDRESS_FILE), { force: true });
      unlock();
    },
  };
}
