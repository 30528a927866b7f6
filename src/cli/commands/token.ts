import { ROLES, type Role } from '../../access/roles.ts';
import { LARGEST_PAGE, type Page } from '../../server/paging.ts';
import type { ChangedTokenView, NewTokenView, TokenView } from '../../server/tokens.ts';
import { UsageError } from '../../text/errors.ts';
import { listed, printable } from '../../text/words.ts';
import { Client, NOT_STORED, type ClientOptions } from '../client.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson, table } from '../output.ts';

interface Options extends CommonOptions, ClientOptions {
  role?: Role;
  expires?: string;
}

export default async function token(
  options: Options,
  what: 'create' | 'list' | 'revoke',
  name?: string,
): Promise<number> {
  if (what !== 'create' && (options.role ?? options.expires) !== undefined)
    throw new UsageError('--role and --expires go only with create');
  if (what === 'list') {
    if (name !== undefined) throw new UsageError('list takes no name');
    return list(options);
  }
  if (!name) throw new UsageError(`name the token to ${what}`);
  const { isStored } = await (what === 'create' ? create : revoke)(options, name);
  if (isStored) return 0;
  console.error(NOT_STORED);
  return 1;
}

/** The token alone goes to stdout, to be kept in a file or a variable. */
async function create(options: Options, name: string): Promise<ChangedTokenView> {
  const { role, expires } = options;
  if (role === undefined) throw new UsageError(`a new token needs --role: ${listed(ROLES, 'or')}`);
  const made = await new Client(options).act<NewTokenView>('/tokens', { name, role, expires });
  if (options.format === 'json') printJson(made);
  else {
    const term = made.expiresAt === null ? '' : `, until ${made.expiresAt}`;
    console.error(`Created the ${role} token ${made.name}${term}. It is shown only this once:`);
    print(made.token);
  }
  return made;
}

async function revoke(options: Options, name: string): Promise<ChangedTokenView> {
  const revoked = await new Client(options).act<ChangedTokenView>(`/tokens/${encodeURIComponent(name)}/revoke`, {});
  if (options.format === 'json') printJson(revoked);
  else print(`Revoked the token ${revoked.name}, and ended its sessions.`);
  return revoked;
}

async function list(options: Options): Promise<number> {
  const page = await new Client(options).call<Page<TokenView>>('GET', `/tokens?limit=${LARGEST_PAGE}`);
  const rows = page.items.map(({ name, role, createdAt, createdBy, expiresAt, isExpired }) =>
    [name, role, `${expiresAt ?? 'never'}${isExpired ? ' (expired)' : ''}`, createdAt, createdBy].map(printable),
  );
  if (options.format === 'json') printJson(page);
  else print(rows.length > 0 ? table(['NAME', 'ROLE', 'EXPIRES', 'CREATED', 'BY'], rows) : 'There is no named token.');
  return 0;
}
