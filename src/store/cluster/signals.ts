/** LISTEN and NOTIFY. A signal only says "look now": whoever waits for one also looks by a timer. */
import { sql, type Kysely } from 'kysely';
import type { Client } from 'pg';
import type { Tables } from '../tables.ts';

export const EVERYONE = 'everyone';

export function channelOf(recipient: string): string {
  return `watchbill ${recipient}`;
}

/** In a transaction, they go when it commits. */
export async function signal(db: Kysely<Tables>, recipients: string[]): Promise<void> {
  if (recipients.length > 0)
    await sql`select pg_notify(name, '') from unnest(${recipients.map(channelOf)}::text[]) as name`.execute(db);
}

export class Listener {
  readonly #connect: () => Client;
  readonly #hearers: Map<string, () => void>;
  #client: Client | undefined;
  #checking: Promise<void> | undefined;

  /** `hearers` are by recipient. */
  constructor(connect: () => Client, hearers: Record<string, () => void>) {
    this.#connect = connect;
    this.#hearers = new Map(Object.entries(hearers).map(([recipient, hear]) => [channelOf(recipient), hear]));
  }

  /** Connects, unless its connection still answers. Never rejects. */
  check(): Promise<void> {
    return (this.#checking ??= (this.#client?.query('') ?? this.#listen())
      .catch(() => this.close())
      .then(() => (this.#checking = undefined)));
  }

  close(): void {
    void this.#client?.end();
    this.#client = undefined;
  }

  async #listen(): Promise<void> {
    const client = (this.#client = this.#connect());
    client.on('notification', ({ channel }) => this.#hearers.get(channel)?.());
    await client.connect();
    await client.query(Array.from(this.#hearers.keys(), (name) => `listen ${client.escapeIdentifier(name)}`).join(';'));
  }
}
