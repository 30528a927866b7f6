/** All that nodes tell each other goes through two tables. */
import { sql, type Kysely } from 'kysely';
import type { Tables } from '../tables.ts';
import { channelOf } from './signals.ts';
import { DATABASE_NOW } from './tables.ts';

export interface Envelope {
  recipient: string;
  body: Uint8Array;
}

/** An origin must post its letters in the order of their numbers. */
export interface Numbered extends Envelope {
  origin: string;
  number: number;
}

export interface Received {
  sequence: number;
  body: Uint8Array;
}

/** `mail` outlasts a crash of the database. `relays` is not worth a write to its disk. */
type Box = 'mail' | 'relays';

export class Mail {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  /** It arrives once, however often it is posted. */
  async post({ origin, number, recipient, body }: Numbered): Promise<void> {
    await sql`
      with fresh as (
        insert into mail_marks values (${origin}, ${number}, ${DATABASE_NOW})
        on conflict (origin) do update set number = excluded.number, at = excluded.at
        where mail_marks.number < excluded.number
        returning 1
      ), posted as (
        insert into mail (recipient, body) select ${recipient}, ${body} from fresh
      )
      select pg_notify(${channelOf(recipient)}, '')
    `.execute(this.#db);
  }

  /** Oldest first. They stay, for the transaction that stores what came of them to delete. */
  peek(recipient: string, most: number): Promise<Received[]> {
    const letters = this.#db.selectFrom('mail').select(['sequence', 'body']).where('recipient', '=', recipient);
    return letters.orderBy('sequence').limit(most).execute();
  }

  /** Oldest first. If it fails, they may be gone. */
  async take(box: Box, recipient: string, most: number): Promise<Received[]> {
    const oldest = this.#db.selectFrom(box).select('sequence').where('recipient', '=', recipient);
    const taken = await this.#db
      .deleteFrom(box)
      .where('sequence', 'in', oldest.orderBy('sequence').limit(most))
      .returning(['sequence', 'body'])
      .execute();
    return taken.toSorted((a, b) => a.sequence - b.sequence);
  }

  /** Gives its sequence. */
  async relay({ recipient, body }: Envelope): Promise<number> {
    const { sequence } = await this.#db
      .insertInto('relays')
      .values({ recipient, body })
      .returning(['sequence', sql`pg_notify(${channelOf(recipient)}, '')`.as('signal')])
      .executeTakeFirstOrThrow();
    return sequence;
  }

  async isWaiting(relayed: number): Promise<boolean> {
    const waiting = this.#db.selectFrom('relays').select('sequence').where('sequence', '=', relayed);
    return (await waiting.executeTakeFirst()) !== undefined;
  }

  /** Gives whether nobody had taken it. */
  async withdraw(relayed: number): Promise<boolean> {
    const withdrawal = this.#db.deleteFrom('relays').where('sequence', '=', relayed).returning('sequence');
    return (await withdrawal.executeTakeFirst()) !== undefined;
  }
}
