import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { gitIn, repository, scratch } from '../support/files.ts';
import { githubApi } from './github-api.ts';
import { commandPackage, execute, initialised, newTask, offlineNpm, read, readYaml } from './support.ts';

const ACTION = '.github/actions/watchbill';

/** Checks out a branch as GitHub does for a pull request: merged into main, in a shallow clone. */
function checkOut({ git, directory }, depth = 2) {
  git('switch', '-qC', 'merged', 'main');
  git('merge', '-q', '--no-ff', '-m', 'Merge', 'change');
  const clone = scratch();
  git('clone', '-q', `--depth=${depth}`, `file://${directory}`, clone);
  git('switch', '-q', 'change');
  return clone;
}

/** Runs the action's steps as a runner would. It knows only the expressions that the action has. */
async function runAction(cwd, api, { event = 'pull_request', sha, ...inputs }: any = {}) {
  const temp = scratch({ path: '', output: '', summary: '' });
  const values = {
    'inputs.package': inputs.package ?? commandPackage(),
    'inputs.directory': inputs.directory ?? '.',
    'github.token': 'job-token',
    'github.event.pull_request.number': '7',
    'github.event.pull_request.head.sha': 'abc1234',
  };
  const runner = {
    ...api.env,
    ...offlineNpm(),
    RUNNER_TEMP: temp,
    GITHUB_PATH: join(temp, 'path'),
    GITHUB_OUTPUT: join(temp, 'output'),
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
    GITHUB_ACTION_PATH: join(cwd, ACTION),
    GITHUB_SHA: sha ?? gitIn(cwd)('rev-parse', 'HEAD'),
    GITHUB_BASE_REF: 'main',
  };
  let [log, code] = ['', 0];
  for (const step of readYaml(cwd, ACTION, 'action.yaml').runs.steps) {
    const plan = (values['steps.check.outputs.plan'] = /^plan=(.*)/.exec(read(temp, 'output'))?.[1]);
    const conditions = {
      "github.event_name != 'pull_request'": event !== 'pull_request',
      "${{ !cancelled() && inputs.comment == 'true' && steps.check.outputs.plan != '' }}": plan !== undefined,
    };
    if (!(step.if ? conditions[step.if] : code === 0)) continue;
    const own = Object.entries<string>(step.env ?? {}).map(([name, value]) => [name, values[value.slice(4, -3)]]);
    const PATH = [read(temp, 'path').trim(), process.env.PATH].filter(Boolean).join(delimiter);
    const env = { ...runner, ...Object.fromEntries(own), PATH };
    const ran = await execute('bash', ['-eo', 'pipefail', '-c', step.run], { cwd, env });
    log += ran.stdout + ran.stderr;
    code ||= ran.code;
  }
  return { code, log, summary: read(temp, 'summary'), annotations: log.match(/^::(error|warning|notice).*/gm) ?? [] };
}

async function pullRequest(changes, ...args) {
  const work = await initialised(...args);
  work.git('switch', '-qc', 'change');
  work.commit(changes);
  return work;
}

test('a pull request gets annotations, a summary, and one comment that follows its pushes', async () => {
  const api = await githubApi();
  const work = await pullRequest({ 'ops/tasks/shop.yaml': newTask('shop', { description: undefined }) }, '-C', 'ops');
  work.git('switch', '-q', 'main');
  work.commit({ 'ops/tasks/other.yaml': newTask('other', { description: undefined }) });

  const failed = await runAction(checkOut(work), api, { directory: 'ops' });
  expect(failed.code).toBe(1);
  expect(failed.annotations).toEqual([expect.stringMatching(/^::error file=ops\/tasks\/shop.yaml,.*description/)]);
  expect(failed.summary).toMatch(/1 task added[^]*### Lint[^]*docs\/description[^]*### Tests[^]*2 passed/);
  expect(api.comments).toMatchObject([{ body: expect.stringContaining('1 task added') }]);

  work.commit({ 'ops/tasks/shop.yaml': [newTask('shop'), newTask('blog')] });
  expect(await runAction(checkOut(work), api, { directory: 'ops' })).toMatchObject({ code: 0, annotations: [] });
  expect(api.comments).toMatchObject([{ body: expect.stringMatching(/2 tasks added[^]*abc1234/) }]);
});

test('the pull request that adds the config passes', async () => {
  const [api, work] = [await githubApi(), repository({ 'README.md': 'Ours' })];
  work.git('switch', '-qc', 'change');
  await cli(['init'], { cwd: work.directory });
  work.commit();
  expect(await runAction(checkOut(work), api)).toMatchObject({ code: 0, annotations: [] });
  expect(api.comments).toMatchObject([{ body: expect.stringContaining('+ example') }]);
});

test('a pull request that leaves the config alone gets no comment', async () => {
  const api = await githubApi();
  expect((await runAction(checkOut(await pullRequest({ 'README.md': 'Ours' })), api)).code).toBe(0);
  expect(api.comments).toEqual([]);
});

test('a failed offline test fails the job, and an invalid file is annotated once', async () => {
  const api = await githubApi();
  const tests = [{ name: 'is wrong', response: { status: 500 }, outcome: 'ok' }];
  const work = await pullRequest({ 'tasks/shop.yaml': newTask('shop', { tests }) });
  const once = { code: 1, annotations: [expect.stringContaining('file=tasks/shop.yaml')] };
  expect(await runAction(checkOut(work), api)).toMatchObject(once);
  work.commit({ 'tasks/shop.yaml': newTask('shop', { misspelt: 1 }) });
  expect(await runAction(checkOut(work), api)).toMatchObject(once);
  expect(api.comments).toMatchObject([{ body: expect.stringContaining('would reject') }]);
});

test('a plan too long for a comment is cut there, and whole in the log', async () => {
  const api = await githubApi();
  const tasks = Array.from({ length: 1500 }, (_, i) => newTask(`site-${i}`, { description: undefined }));
  const { log, summary } = await runAction(checkOut(await pullRequest({ 'tasks/all.yaml': tasks })), api);
  expect(api.comments).toMatchObject([{ body: expect.stringContaining('more lines in the full plan') }]);
  expect(log.match(/^\+ site-/gm)).toHaveLength(1500);
  expect(summary).toContain('The rest is in the log.');
});

test('a checkout of the branch itself is compared with where it left its target', async () => {
  const [api, clone] = [await githubApi(), scratch()];
  const work = await pullRequest({ 'tasks/shop.yaml': newTask('shop') });
  work.commit({ 'tasks/blog.yaml': newTask('blog') });
  work.git('clone', '-q', '.', clone);
  expect((await runAction(clone, api, { sha: 'the merge commit' })).summary).toContain('2 tasks added');
});

test.for([
  [{ package: '' }, 2, 'Set the repository variable WATCHBILL_PACKAGE'],
  [{ event: 'pull_request_target' }, 2, 'only on pull_request'],
  [{}, 1, 'fetch-depth: 2'],
] as const)('with %j and a clone of depth %i it stops and says why', async ([options, depth, message]) => {
  const api = await githubApi();
  const result = await runAction(checkOut(await pullRequest({}), depth), api, options);
  expect(result).toMatchObject({ code: 2, annotations: [expect.stringContaining(message)] });
  expect(api.requests).toEqual([]);
});

test('a wrong directory fails the job', async () => {
  const result = await runAction(checkOut(await pullRequest({})), await githubApi(), { directory: 'gone' });
  expect(result).toMatchObject({ code: 2, summary: expect.stringMatching(/No plan[^]*gone is not a directory/) });
});

test('the workflow has no secrets, few permissions, and no expression in a script', async () => {
  const { directory } = await initialised();
  const workflow = readYaml(directory, '.github/workflows/watchbill.yaml');
  const action = readYaml(directory, ACTION, 'action.yaml');
  const steps = [...workflow.jobs.watchbill.steps, ...action.runs.steps];
  expect(workflow.on).toBe('pull_request');
  expect(workflow.jobs.watchbill.permissions).toEqual({ contents: 'read', 'pull-requests': 'write' });
  expect(steps[0].with['persist-credentials']).toBe(false);
  expect(JSON.stringify([workflow, action])).not.toMatch(/\{\{[^}]*secrets/);
  expect(steps.filter(({ run }) => run?.includes('${{'))).toEqual([]);
  expect(steps.filter((step) => JSON.stringify(step).includes('github.token'))).toEqual([steps.at(-1)]);
  expect(action.inputs.package).not.toHaveProperty('default');
});
