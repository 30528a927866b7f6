import {
  CompiledQuery,
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type DatabaseConnection,
  type Driver,
  type QueryResult,
  type TransactionSettings,
} from 'kysely';
import { startThread, type Thread } from '../threads/thread.ts';
import type { SqliteApi } from './sqlite-thread.ts';
import type { Tables } from './tables.ts';

/** Kysely on a SQLite file, with the database on a thread of its own, so that it is used just as a server would be. */
export function openSqlite<Schema = Tables>(file: string): Kysely<Schema> {
  return new Kysely<Schema>({
    dialect: {
      createAdapter: () => new TransactionalSqliteAdapter(),
      createDriver: () => new ThreadDriver(file),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
}

/** SQLite can roll schema changes back, though Kysely does not assume so. A crash then leaves no half-made migration. */
class TransactionalSqliteAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
}

/** Has one connection, which callers get in turn. */
class ThreadDriver implements Driver, DatabaseConnection {
  readonly #file: string;
  #thread: Thread<SqliteApi, object> | undefined;
  #free: Promise<void> = Promise.resolve();
  #release: (() => void) | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  init(): Promise<void> {
    return Promise.resolve();
  }

  async acquireConnection(): Promise<DatabaseConnection> {
    const turn = this.#free;
    let release: (() => void) | undefined;
    this.#free = new Promise((resolve) => (release = resolve));
    await turn;
    this.#release = release;
    return this;
  }

  releaseConnection(): Promise<void> {
    this.#release?.();
    return Promise.resolve();
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const options = { name: 'store', workerData: this.#file, onCrash: () => (this.#thread = undefined) };
    this.#thread ??= startThread<SqliteApi>('store/sqlite-thread', {}, options);
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Kysely works the row type out from the query
    return { rows: (await this.#thread.call.query(sql, parameters)) as Row[] };
  }

  streamQuery(): never {
    throw new Error('results are not streamed');
  }

  async beginTransaction(_: DatabaseConnection, { accessMode }: TransactionSettings): Promise<void> {
    await this.executeQuery(CompiledQuery.raw(accessMode === 'read only' ? 'begin' : 'begin immediate'));
  }

  async commitTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('commit'));
  }

  async rollbackTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('rollback'));
  }

  async destroy(): Promise<void> {
    await this.#thread?.call.close();
    await this.#thread?.stop();
  }
}
