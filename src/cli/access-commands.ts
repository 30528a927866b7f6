import { isIP } from 'node:net';
import { Argument, InvalidArgumentError, Option, type Command } from 'commander';
import { ROLES } from '../access/roles.ts';
import { hostNameIn } from '../access/site.ts';
import { handledBy } from './handler.ts';
import { durationText } from './options.ts';
import { talkingCommand } from './talking.ts';

export function defineAccessCommands(program: Command): void {
  program.commandsGroup('Access:');
  talkingCommand(program, 'open', 'print a single-use link that signs a browser in to the dashboard').action(
    handledBy(() => import('./commands/open.ts')),
  );
  talkingCommand(program, 'token', 'create, list or revoke named tokens')
    .addArgument(new Argument('<what>', 'what to do').choices(['create', 'list', 'revoke']))
    .argument('[name]', 'whose token it is, as the audit trail will show')
    .addOption(new Option('--role <role>', 'what a new token may do').choices(ROLES))
    .option('--expires <duration>', 'how long a new token lasts (default: until it is revoked)', durationText)
    .action(handledBy(() => import('./commands/token.ts')));
}

export function addAccessOptions(run: Command): void {
  const role = (flags: string, description: string): Option =>
    new Option(flags, description).choices([...ROLES, 'none']);
  const names = listOf((name) => name !== '' && name !== 'group:', 'users or group:NAME');
  run
    .optionsGroup('Access:')
    .option(
      '--allow-host <names>',
      'further host names under which browsers may reach it',
      listOf((name) => hostNameIn(name) !== undefined, 'host names, such as watchbill.internal'),
    )
    .addOption(
      role('--sign-in-link <role>', 'the role of the link in the log (default: admin on a terminal, else viewer)'),
    )
    .option(
      '--trust-proxy <addresses>',
      'the reverse proxies whose headers are believed',
      listOf(isRange, 'addresses or CIDR ranges short of everyone, such as 10.0.0.0/24'),
    )
    .option('--proxy-user-header <name>', 'the header in which the proxy names the user that it signed in', headerName)
    .option('--proxy-groups-header <name>', "the header in which it lists the user's groups", headerName)
    .addOption(
      new Option('--proxy-groups-separator <mark>', 'what it puts between groups (default: a comma)').choices([
        ',',
        '|',
        ';',
      ]),
    )
    .addOption(role('--proxy-role <role>', 'the role of a user whom no list below names (default: viewer)'))
    .option('--proxy-admins <names>', 'the users, and groups as group:NAME, who are admins', names)
    .option('--proxy-operators <names>', 'those who are operators', names)
    .option('--proxy-viewers <names>', 'those who are viewers', names);
}

/** For an option that takes commas, and may be repeated. */
function listOf(isValid: (item: string) => boolean, what: string) {
  return (text: string, earlier: string[] = []): string[] => {
    const items = text.split(',').map((item) => item.trim());
    if (items.every(isValid)) return [...earlier, ...items];
    throw new InvalidArgumentError(`It must be ${what}, with commas between them.`);
  };
}

function isRange(text: string): boolean {
  const [, address = '', bits = '1'] = /^([^/%]+)(?:\/([1-9]\d*))?$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

function headerName(text: string): string {
  if (/^[\w-]+$/.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of a header, such as X-Forwarded-User.');
}
