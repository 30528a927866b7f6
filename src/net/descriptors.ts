import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import { codeOf } from '../text/errors.ts';

/** A module's imports are read at the same time. */
const NEEDED_TO_LOAD = 12;

/** The system's error, if the process cannot open this many more files or sockets. */
export function descriptorShortage(wanted = 1): Error | undefined {
  const opened: number[] = [];
  try {
    while (opened.length < wanted) opened.push(openSync(devNull, 'r'));
    return undefined;
  } catch (error) {
    const code = codeOf(error);
    const isShort = code === 'EMFILE' || code === 'ENFILE';
    return isShort ? Object.assign(new Error('the runtime is out of file descriptors'), { code }) : undefined;
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

const begun = new WeakSet<object>();

/**
 * Ask before a kind of probe or channel loads its code. Node never tries an import again once it has failed, so one
 * that would fail for want of descriptors must wait.
 */
export function shortageToLoad(kind: object): Error | undefined {
  const shortage = begun.has(kind) ? undefined : descriptorShortage(NEEDED_TO_LOAD);
  if (!shortage) begun.add(kind);
  return shortage;
}
