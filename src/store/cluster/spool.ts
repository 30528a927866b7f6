import { existsSync } from 'node:fs';
import { sql, type Generated, type Kysely } from 'kysely';
import { inSlices } from '../slices.ts';
import { openSqlite } from '../sqlite.ts';
import type { Numbered } from './mail.ts';

interface SpoolTables {
  letters: Numbered & { place: Generated<number> };
  /** One row at most. */
  watch: { place: number; body: Uint8Array };
}

/** What a worker keeps on its own disk while the database is out of reach. The file is made when it is first needed. */
export class Spool {
  readonly #file: string;
  #opening: Promise<Kysely<SpoolTables>> | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  get exists(): boolean {
    return this.#opening !== undefined || existsSync(this.#file);
  }

  async add(letters: Numbered[]): Promise<void> {
    const db = await this.#open();
    await inSlices(letters, (slice) => db.insertInto('letters').values(slice));
  }

  async oldest(recipient: string): Promise<(Numbered & { place: number }) | undefined> {
    const letters = (await this.#open()).selectFrom('letters').selectAll().where('recipient', '=', recipient);
    return letters.orderBy('place').limit(1).executeTakeFirst();
  }

  async remove(place: number): Promise<void> {
    await (await this.#open()).deleteFrom('letters').where('place', '=', place).execute();
  }

  /** What the worker needs to go on alone after a restart. */
  async watch(): Promise<Uint8Array | undefined> {
    if (!this.exists) return undefined;
    return (await (await this.#open()).selectFrom('watch').select('body').executeTakeFirst())?.body;
  }

  async putWatch(body: Uint8Array | undefined): Promise<void> {
    const db = await this.#open();
    await (body ? db.replaceInto('watch').values({ place: 1, body }) : db.deleteFrom('watch')).execute();
  }

  async close(): Promise<void> {
    await (await this.#opening)?.destroy();
  }

  #open(): Promise<Kysely<SpoolTables>> {
    return (this.#opening ??= this.#create());
  }

  async #create(): Promise<Kysely<SpoolTables>> {
    const db = openSqlite<SpoolTables>(this.#file);
    try {
      await sql`create table if not exists letters (
        place integer primary key, origin text not null, number integer not null, recipient text not null, body blob not null
      )`.execute(db);
      await sql`create index if not exists letters_by_recipient on letters (recipient, place)`.execute(db);
      await sql`create table if not exists watch (place integer primary key, body blob not null)`.execute(db);
      return db;
    } catch (error) {
      this.#opening = undefined;
      await db.destroy();
      throw error;
    }
  }
}
