import { printable, shorten } from '../../text/words.ts';
import { parseJson } from '../http/body.ts';
import type { Observation, ProbeContext } from '../probe.ts';
import { exitComplaints } from './complaints.ts';
import { parsePluginOutput, somePerf } from './nagios.ts';

export interface Exit {
  exitCode: number;
  stdout: string;
  stderr: string;
}

const LONGEST_SUMMARY = 300;

export function observe({ exitCode, stdout, stderr }: Exit, { redact }: Pick<ProbeContext, 'redact'>): Observation {
  const { perf } = parsePluginOutput(stdout);
  // Hidden before it is cut up, since a piece of a secret would not be recognised.
  const [said, complained] = [parsePluginOutput(redact(stdout)).summary, redact(stderr).trim().split('\n').at(-1)];
  const output = shorten(printable((exitCode > 125 ? complained || said : said || complained) ?? ''), LONGEST_SUMMARY);
  const complaints = exitComplaints(exitCode, output);
  let json: unknown;
  return {
    values: {
      exitCode: BigInt(exitCode),
      stdout,
      stderr,
      perf: new Map(Object.entries(perf)),
      get json(): unknown {
        try {
          return (json ??= parseJson(stdout));
        } catch {
          throw new Error(`the output is ${stdout.trim() === '' ? 'empty' : 'not JSON'}`);
        }
      },
    },
    complaints,
    errorClass: complaints[0]?.outcome === 'error' ? 'persistent' : 'unknown',
    facts: { exitCode, output: output || undefined, numbers: somePerf(perf, redact) },
  };
}
