import { defaultDataOf } from '../runtime/choose-source.ts';
import { readAddress } from '../runtime/data-directory.ts';
import { createLog } from '../runtime/log.ts';
import type { RuntimeOptions } from '../runtime/premises.ts';
import { startRuntime } from '../runtime/runtime.ts';
import { realDirectory } from '../source/read-directory.ts';
import { UsageError } from '../text/errors.ts';

export interface ServeOptions extends Omit<RuntimeOptions, 'token' | 'hookSecret' | 'forgeToken' | 'deadMan' | 'log'> {
  logLevel: string;
  format?: 'text' | 'json';
}

/** Runs the runtime in this process, until `stopped` gives the reason to end. */
export async function serve(
  options: ServeOptions,
  stopped: Promise<string>,
  onListening?: (url: string) => void,
): Promise<never> {
  if (options.secretsDir !== undefined) realDirectory(options.secretsDir);
  const { log, endLog } = await createLog(options.logLevel, options.format);
  const [token, hookSecret, forgeToken, deadManUrl] = ['TOKEN', 'HOOK_SECRET', 'FORGE_TOKEN', 'DEAD_MAN_URL'].map(
    (name) => process.env[`WATCHBILL_${name}`]?.trim() || undefined,
  );
  const deadMan = deadManUrl === undefined ? undefined : webUrl(deadManUrl);
  const data = options.data ?? defaultDataOf(options);
  const runtime = await startRuntime({ ...options, data, token, hookSecret, forgeToken, deadMan, log });
  const url = runtime.url ?? readAddress(data)?.url;
  if (url !== undefined) onListening?.(url);

  const failure = await Promise.race([
    stopped.then((signal) => log.info(`stopping on ${signal}`)),
    ...(runtime.failed ? [runtime.failed] : []),
  ]);
  if (failure !== undefined) log.error(`stopping, since ${failure}`);
  const isStored = await runtime.stop();
  if (isStored) log.info('stopped');
  else log.error('stopped, but the last changes could not be stored');
  await endLog();
  process.exit(isStored && failure === undefined ? 0 : 2);
}

function webUrl(text: string): URL {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw new UsageError('WATCHBILL_DEAD_MAN_URL must be an http:// or https:// URL');
}
