import { readdir } from 'node:fs/promises';
import { orAbsent, PROC } from './proc.ts';

/** This process's threads, V8's and libuv's among them. Undefined off Linux. */
export async function countThreads(proc = PROC): Promise<number | undefined> {
  return (await readdir(`${proc}/self/task`).catch(orAbsent))?.length;
}

/** This process's files and sockets. Undefined off Linux. */
export async function countOpenFiles(proc = PROC): Promise<number | undefined> {
  const names = await readdir(`${proc}/self/fd`).catch(orAbsent);
  // One is the directory that is being read.
  return names && names.length - 1;
}
