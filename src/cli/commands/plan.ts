import { hasErrors } from '../../config/finding.ts';
import { planOf } from '../../plan/plan.ts';
import { realDirectory } from '../../source/read-directory.ts';
import type { ClientOptions } from '../client.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';
import { planMarkdown, planText } from '../plan-report.ts';
import { runningBase } from '../running-base.ts';
import { Workspace } from '../workspace.ts';

interface Options extends CommonOptions<'text' | 'json' | 'markdown'>, ClientOptions {
  base: string;
  head?: string;
  probe?: boolean;
  replay?: string;
  withSecrets?: boolean;
  allowExec?: boolean;
  secretsDir?: string;
}

export default async function plan(options: Options): Promise<number> {
  const workspace = new Workspace(options.directory);
  const { base, baseRevision, head } = await workspace.compare(options.base, options.head);
  const running = await runningBase(workspace, baseRevision, base);
  const planned = planOf(running, head);
  if (head.settings.settings.policy?.enforce) {
    const { lint, placed } = await import('../../lint/lint.ts');
    const errors = lint(head, Date.now()).filter(({ severity }) => severity === 'error');
    planned.plan.findings = planned.plan.findings.concat(placed(errors, head));
  }
  const access = {
    withSecrets: Boolean(options.withSecrets || options.secretsDir),
    secretsDir: options.secretsDir && realDirectory(options.secretsDir),
    allowExec: options.allowExec,
  };
  const replay =
    options.replay === undefined
      ? undefined
      : await (
          await import('../replay-source.ts')
        ).replayFromRuntime({ base: running, head, planned }, options.replay, options);
  const probes = options.probe
    ? await (await import('../../plan/probe.ts')).compareByProbe(planned.pairs, access)
    : undefined;

  if (options.format === 'json') printJson({ ...planned.plan, probes, replay });
  else print((options.format === 'markdown' ? planMarkdown : planText)(planned, probes, replay));
  return hasErrors(planned.plan.findings) || probes?.some(({ isRegression }) => isRegression) ? 1 : 0;
}
