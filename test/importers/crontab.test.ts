import { execFile, execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { invocationOf, parseLine } from '../../src/importers/crontab/parse.ts';
import { commandLine } from '../../src/importers/crontab/wrapped.ts';
import { BIN } from '../support/cli.ts';
import { scratch } from '../support/files.ts';
import { webServer } from '../support/servers.ts';
import { imported } from './support.ts';

const crontab = (text, hints?) => imported('crontab', { crontab: text }, hints);

/** The command and the input that cron makes of what follows the schedule. */
function asCronReads(text) {
  const [command, ...lines] = text.replace(/\\.|%/g, (each) => ({ '%': '\n', '\\%': '%' })[each] ?? each).split('\n');
  return { command, input: lines.join('\n') };
}

it('makes a heartbeat of each job, on its schedule and in its zone', async () => {
  const { tasks, skipped, files } = await crontab(
    `# m h dom mon dow command
*/5\t9-17 * * mon-fri  cd /srv && flock -n /tmp/a.lock php artisan queue:work >/dev/null 2>&1

# Copies the database
# to the vault
@daily /usr/local/bin/backup.sh --all
CRON_TZ = "Asia/Tokyo"
RANDOM_DELAY=10
17 * * * 7 test -x /usr/sbin/anacron || run-parts /etc/cron.hourly
@reboot /usr/bin/start
61 * * * * /bin/late
what is this
`,
    { timezone: 'Europe/Berlin' },
  );
  expect(tasks).toMatchObject({
    'artisan-queue-work': { cron: '*/5 9-17 * * mon-fri', timezone: 'Europe/Berlin' },
    backup: {
      cron: '@daily',
      description: 'Copies the database to the vault',
      heartbeat: { grace: '5m', maxDuration: '1d' },
    },
    'cron.hourly': { cron: '17 * * * 7', timezone: 'Asia/Tokyo', heartbeat: { grace: '15m', maxDuration: '1h' } },
  });
  expect(tasks['artisan-queue-work'].description).toBeUndefined();
  expect(skipped).toEqual(
    [':10 start: @reboot', ':11 late: .*not valid', ':12 .*neither'].map((words) => expect.stringMatching(words)),
  );
  expect(files['crontab.wrapped'].split('\n')).toEqual(
    expect.arrayContaining([
      'PING_BACKUP=""',
      '@daily WATCHBILL_PING_URL="$PING_BACKUP" watchbill wrap -- /usr/local/bin/backup.sh --all',
      'CRON_TZ = "Asia/Tokyo"',
      '@reboot /usr/bin/start',
      '61 * * * * /bin/late',
    ]),
  );
});

it.each([
  ['root /bin/job', {}, 'root ', false],
  ['php /srv/job.php', {}, '', false],
  ['myjob --now', {}, '', false],
  ['alice /bin/job', {}, 'alice ', true],
  ['alice /bin/job', { userColumn: false }, '', false],
  ['alice job', { userColumn: true }, 'alice ', false],
])('finds the user column of "%s" with %j, and says when it guessed', async (rest, hints, user, isGuess) => {
  const { files, notes } = await crontab(`0 0 * * * ${rest}\n`, hints);
  expect(files['crontab.wrapped']).toContain(`0 0 * * * ${user}WATCHBILL_PING_URL=`);
  expect(notes.includes('if that is wrong')).toBe(isGuess);
});

it("leaves cron's options to cron, runs a script in the crontab's shell, and reads a long step as cron does", async () => {
  const { tasks, files, notes } = await crontab(
    '*/90 * * * * -n /bin/a\nSHELL=/bin/bash\n@daily /bin/b\n@daily /bin/c &\n',
  );
  expect(tasks.a.cron).toBe('0 * * * *');
  expect(files['crontab.wrapped']).toContain('*/90 * * * * -n WATCHBILL_PING_URL="$PING_A" watchbill wrap -- /bin/a\n');
  expect(files['crontab.wrapped']).toContain("wrap -- /bin/bash -c '/bin/b'");
  expect(notes).toContain('crontab:4: the job ends in &');
});

it('runs the wrapped job as cron ran the old one, and reports it', async () => {
  const runtime = await webServer();
  const job = String.raw`printf '\%s|' "it's" $GREETING --password=hunter2x; cat; exit 3 # a comment%one%two`;
  const { files, everything } = await crontab(`GREETING=hello\n0 0 * * * ${job}\n`);
  expect(everything).not.toContain('hunter2x');
  const bin = scratch({ watchbill: `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n` });
  chmodSync(join(bin, 'watchbill'), 0o755);
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    GREETING: 'hello',
    PING_CAT: `${runtime.url}/ping/key`,
    JOB_CAT_PASSWORD: 'hunter2x',
  };
  const run = async (line) => {
    const { command, input } = asCronReads(line);
    const running = promisify(execFile)('/bin/sh', ['-c', command], { env });
    running.child.stdin?.end(input);
    const { stdout, code } = await running.catch((error) => error);
    return { stdout, code };
  };
  const before = await run(job);
  expect(before).toEqual({ stdout: "it's|hello|--password=hunter2x|one\ntwo", code: 3 });
  expect(await run(/^0 0 \* \* \* (.*)$/m.exec(files['crontab.wrapped'])?.[1])).toEqual(before);
  expect(runtime.requests.map(({ path }) => path.split('?')[0])).toContain('/ping/key/3');
});

it('keeps credentials out of the wrapped crontab', async () => {
  const { files, everything, secrets } = await crontab(`PGPASSWORD=leak1
DATABASE_URL="postgres://me:leak2@db.test/app"
PASSWORD_FILE=/etc/app/pw
# 0 0 * * * mysqldump -u root -pleak3 app
1 0 * * * mysqldump -u root -p'leak4 too' app
2 0 * * * curl -su me:leak5 -H "Authorization: Bearer leak6" "https://a.test/?token=leak7&page=2"
3 0 * * * API_KEY=leak8 /bin/sync --secret leak9 --token "$TOKEN" && curl https://hc-ping.com/leak10-0000
4 0 * * * /bin/load%password=leak11
@reboot redis-cli -a leak12 ping
5 0 * * * echo leak13 | sudo -S zip -P leak14 a b; openssl enc -pass pass:leak15; wget https://a.test/run/leak16Qm2Zp9Lk4Vb8Nn3Rt6
`);
  expect(everything).not.toContain('leak');
  expect(Object.keys(secrets)).toHaveLength(12);
  for (const kept of ['PGPASSWORD=""', 'PASSWORD_FILE=/etc/app/pw', '--token "$TOKEN"', '&page=2'])
    expect(files['crontab.wrapped']).toContain(kept);
});

it("gives the job's shell the same command and input, whatever they hold", () => {
  const unit = fc.constantFrom(
    'a',
    ' ',
    "'",
    '"',
    '%',
    '\\%',
    '\\\\',
    "\\'",
    '$X',
    '`',
    '#',
    ';',
    '*',
    '${{',
    '=',
    'é',
  );
  const space = fc.constantFrom(' ', '\t', '  ');
  const lines = fc.sample(fc.tuple(space, fc.boolean(), fc.string({ unit, maxLength: 12 })), {
    seed: 10,
    numRuns: 300,
  });
  const wrapped = lines.map(([gap, hasUser, text]) => {
    const user = hasUser ? `root${gap}` : '';
    const job: any = parseLine(`${['1', '*/2', '*', 'jan', '0'].join(gap)}${gap}${user}x${text}`);
    expect(job.schedule).toBe('1 */2 * jan 0');
    return asCronReads(commandLine(invocationOf(job, hasUser), '/bin/sh', 'PING', String).slice(user.length));
  });
  // One shell reads them all, and prints the word that would follow "sh -c".
  const script = [String.raw`watchbill() { printf '%s\n' "$5"; }`, ...wrapped.map(({ command }) => command)].join('\n');
  const commands = execFileSync('/bin/sh', { input: script, encoding: 'utf8' }).split('\n');
  expect(wrapped.map(({ input }, i) => ({ command: commands[i], input }))).toEqual(
    lines.map(([, , text]) => asCronReads(`x${text}`)),
  );
});
