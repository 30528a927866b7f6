import type { Profiler } from 'node:inspector';
import { setTimeout as sleep } from 'node:timers/promises';

export type CpuProfile = Profiler.Profile;

/** Profiles the thread that calls it. The session is inside the process, and opens no port. */
export async function recordProfile(ms: number): Promise<CpuProfile> {
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  try {
    await session.post('Profiler.enable');
    await session.post('Profiler.start');
    await sleep(ms);
    const { profile } = await session.post('Profiler.stop');
    // V8 names a regular expression by its source, which may be made from a secret.
    for (const { callFrame } of profile.nodes)
      if (callFrame.functionName.startsWith('RegExp')) callFrame.functionName = 'RegExp';
    return profile;
  } finally {
    session.disconnect();
  }
}
