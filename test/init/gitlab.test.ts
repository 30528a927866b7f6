import { expect, test } from 'vitest';
import { scratch } from '../support/files.ts';
import { commandPackage, execute, initialised, newTask, offlineNpm, read, readYaml } from './support.ts';

const undescribed = (id) => ({ [`ops/tasks/${id}.yaml`]: newTask(id, { description: undefined }) });
const project = () => initialised('--ci', 'gitlab', '-C', 'ops');

/** Runs the pipeline's job in one shell, as a runner would. */
async function runJob({ directory }, variables = {}) {
  const [{ local }] = readYaml(directory, '.gitlab-ci.yml').include;
  const job = readYaml(directory, local)['watchbill-ops'];
  const env = { ...offlineNpm(), TMPDIR: scratch(), WATCHBILL_PACKAGE: commandPackage() };
  const ran = await execute('bash', ['-eo', 'pipefail', '-c', [...job.before_script, ...job.script].join('\n')], {
    cwd: directory,
    env: { ...env, ...job.variables, ...variables },
  });
  const { codequality, junit } = job.artifacts.reports;
  return {
    ...ran,
    qualityPaths: () => JSON.parse(read(directory, codequality)).map(({ location }) => location.path),
    junit: () => junit.map((path) => read(directory, path)).join(''),
  };
}

test('a merge request fails on its own findings, while Code Quality gets all', async () => {
  const work = await project();
  const variables = { CI_MERGE_REQUEST_DIFF_BASE_SHA: work.commit(undescribed('old')) };
  work.commit({ 'ops/tasks/shop.yaml': newTask('shop') });
  expect((await runJob(work, variables)).code).toBe(0);
  expect(read(work.directory, 'watchbill-reports/plan.md')).toContain('1 task added');

  work.commit(undescribed('shop'));
  const failed = await runJob(work, variables);
  expect(failed.code).toBe(1);
  expect(failed.qualityPaths()).toEqual(['ops/tasks/old.yaml', 'ops/tasks/shop.yaml']);
  expect(failed.junit().match(/<failure .*/g)).toEqual([expect.stringContaining('ops/tasks/shop.yaml')]);
});

test('a merged results pipeline is compared with the tip of its target', async () => {
  const work = await project();
  const target = work.commit(undescribed('old'));
  work.commit({ 'ops/tasks/shop.yaml': newTask('shop') });
  const variables = { CI_MERGE_REQUEST_DIFF_BASE_SHA: work.first, CI_MERGE_REQUEST_TARGET_BRANCH_SHA: target };
  expect(await runJob(work, variables)).toMatchObject({ code: 0, stdout: expect.stringContaining('1 task added') });
});

test('the default branch is linted whole', async () => {
  const work = await project();
  expect((await runJob(work)).code).toBe(0);
  work.commit(undescribed('old'));
  expect((await runJob(work)).code).toBe(1);
});

test('with no package named, the job says which variable to set', async () => {
  const stderr = expect.stringContaining('Set the CI/CD variable WATCHBILL_PACKAGE');
  expect(await runJob(await project(), { WATCHBILL_PACKAGE: '' })).toMatchObject({ code: 2, stderr });
});
