import type { Complaint } from '../probe.ts';

/** The plugin cannot tell, and the shell's two for a program that it cannot run. */
const BROKEN = new Set([3, 126, 127]);

export function exitComplaints(exitCode: number, output = ''): Complaint[] {
  if (exitCode === 0) return [];
  return [
    {
      reason: `exit code ${exitCode}${output && `: ${output}`}`,
      outcome: exitCode === 1 ? 'warn' : BROKEN.has(exitCode) ? 'error' : 'fail',
      // No assertion makes up for a program that did not run.
      unlessRead: exitCode === 126 || exitCode === 127 ? undefined : 'exitCode',
    },
  ];
}
