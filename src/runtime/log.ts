import { once } from 'node:events';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { printable } from '../text/words.ts';
import { systemClock, waitAtMost } from '../time/clock.ts';
import { DRAIN_LOG_MS } from './stop-times.ts';

export interface Logging {
  log: Logger;
  /** Call it just before the exit. It waits for the last lines, and drops them if nothing reads them. */
  endLog: () => Promise<void>;
}

/** Readable lines on a terminal, and one JSON object a line anywhere else. */
export async function createLog(
  level: string,
  format: 'text' | 'json' = process.stdout.isTTY ? 'text' : 'json',
): Promise<Logging> {
  const options = {
    level,
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
  };
  const render = format === 'json' ? (line: string) => line : await readableLines();
  // A reader that has stopped, or a full disk under the log, must not stop the alerts.
  const stream = destination({ sync: false, maxLength: 16 * 1024 * 1024 });
  let [isBehind, isEnded] = [false, false];
  stream.on('error', () => (isBehind = false)).on('drain', () => (isBehind = false));
  const write = (line: string): void => {
    if (isEnded) return;
    isBehind = true;
    stream.write(render(line));
  };
  return {
    log: pino(options, { write }),
    async endLog() {
      isEnded = true;
      if (isBehind) await waitAtMost(systemClock, DRAIN_LOG_MS, once(stream, 'drain'));
      // Pino's own flush at the exit would wait for a stuck reader for ever.
      if (isBehind) stream.destroy();
    },
  };
}

async function readableLines(): Promise<(line: string) => string> {
  const { prettyFactory } = await import('pino-pretty');
  return prettyFactory({
    translateTime: 'SYS:HH:MM:ss',
    include: 'time,level,err,stack',
    messageFormat: (entry) => printable(String(entry['msg'])),
  });
}
