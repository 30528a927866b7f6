import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../support/cli.ts';

const LINES = 2000;

/** Logs far more than a pipe holds, and says on its standard error that its timers still run. */
function logger(format) {
  const script = `const { createLog } = await import('./dist/runtime/log.js');
    const { log, endLog } = await createLog('info', '${format}');
    for (let i = 0; i < ${LINES}; i++) log.info('line ' + i + ' \\x1b' + 'x'.repeat(500));
    setTimeout(() => console.error('alive'), 1);
    process.stdin.resume().on('end', () => endLog().then(() => process.exit(0)));`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, alive: once(child.stderr, 'data'), exit: once(child, 'exit') };
}

describe.each(['text', 'json'])('a %s log that nobody reads', (format) => {
  it('stops nothing, and has every line in order once it is read', async () => {
    const { child, alive } = logger(format);
    expect(String(await alive)).toBe('alive\n');
    const output = text(child.stdout);
    child.stdin.end();
    const numbers = Array.from((await output).matchAll(/line (\d+) \\u001b/g), ([, number]) => Number(number));
    expect(numbers).toEqual(Array.from({ length: LINES }, (_, i) => i));
  });
});

it('exits in spite of a reader that never comes back', async () => {
  const { child, exit } = logger('text');
  child.stdin.end();
  expect(await exit).toEqual([0, null]);
});
