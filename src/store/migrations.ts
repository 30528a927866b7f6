import { Migrator, sql, type ColumnDefinitionBuilder, type Kysely, type Migration } from 'kysely';
import { messageOf } from '../text/errors.ts';
import { clusterMigration } from './cluster/tables.ts';
import { byteOrderMigration, inKeyOrder, isPostgres } from './dialect.ts';
import { feedMigration } from './feed.ts';
import { revisionIndexesMigration } from './revisions.ts';
import { blocksMigration } from './runs.ts';
import { samplesMigration } from './samples.ts';
import type { Tables } from './tables.ts';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().primaryKey();

/** Applied in the order of their names. A released one is never edited: add another. */
export const MIGRATIONS: Record<string, Migration> = {
  '001-tasks-runs-outbox': {
    async up(db) {
      const { schema } = db;
      await schema
        .createTable('revisions')
        .addColumn('sequence', 'integer', key)
        .addColumn('commit_id', 'text')
        .addColumn('digest', 'text', required)
        .addColumn('applied_at', 'bigint', required)
        .addColumn('settings', 'text', required)
        .addColumn('task_set', 'text', required)
        .execute();
      await schema
        .createTable('task_versions')
        .addColumn('task', 'text', required)
        .addColumn('revision', 'integer', required)
        .addColumn('file', 'text', required)
        .addColumn('definition', 'text')
        .addPrimaryKeyConstraint('task_versions_key', ['task', 'revision'])
        .execute();
      await schema
        .createTable('events')
        .addColumn('sequence', 'bigint', key)
        .addColumn('at', 'bigint', required)
        .addColumn('kind', 'text', required)
        .addColumn('task', 'text')
        .addColumn('text', 'text', required)
        .addColumn('actor', 'text')
        .execute();
      await schema.createIndex('events_by_task').on('events').columns(['task', 'sequence']).execute();
      await schema
        .createTable('tasks')
        .addColumn('id', 'text', key)
        .addColumn('file', 'text', required)
        .addColumn('definition', 'text', required)
        .addColumn('lineage', 'text', required)
        .addColumn('changed_at', 'bigint', required)
        .addColumn('deleted_at', 'bigint')
        .execute();
      await schema
        .createTable('task_states')
        .addColumn('task', 'text', key)
        .addColumn('state', 'text', required)
        .execute();
      await schema
        .createTable('runs')
        .addColumn('task', 'text', required)
        .addColumn('scheduled_at', 'bigint', required)
        .addColumn('execution', 'text', required)
        .addColumn('started_at', 'bigint', required)
        .addColumn('ms', 'double precision', required)
        .addColumn('outcome', 'text', required)
        .addColumn('attempts', 'integer', required)
        .addColumn('commit_id', 'text')
        .addColumn('reason', 'text')
        .addColumn('details', 'text', required)
        .addPrimaryKeyConstraint('runs_key', ['task', 'scheduled_at', 'execution'])
        .modifyEnd(inKeyOrder(db))
        .execute();
      await schema
        .createTable('outbox')
        .addColumn('sequence', 'bigint', key)
        .addColumn('delivery', 'text', required)
        .execute();
      await schema.createTable('facts').addColumn('name', 'text', key).addColumn('value', 'text', required).execute();
    },
  },
  '002-blocks': blocksMigration,
  '003-samples': samplesMigration,
  '004-feed': feedMigration,
  '005-revision-indexes': revisionIndexesMigration,
  '006-cluster': clusterMigration,
  '007-byte-order': byteOrderMigration,
};

export async function migrate(db: Kysely<Tables>, migrations = MIGRATIONS): Promise<void> {
  const { error } = await new Migrator({
    db,
    // Kysely would else take its tables in any other schema for those of this one.
    migrationTableSchema: isPostgres(db) ? await usableSchema(db) : undefined,
    provider: { getMigrations: () => Promise.resolve(migrations) },
  }).migrateToLatest();
  if (error === undefined) return;
  const isNewer = /previously executed migration .* is missing/.test(messageOf(error));
  throw isNewer ? new Error('it was written by a newer version of Watchbill') : error;
}

/** In another encoding, one character of a target's answer could fail every write. */
async function usableSchema(db: Kysely<Tables>): Promise<string | undefined> {
  const { schema, encoding } = await db
    .selectNoFrom([
      sql<string | null>`current_schema()`.as('schema'),
      sql<string>`current_setting('server_encoding')`.as('encoding'),
    ])
    .executeTakeFirstOrThrow();
  // SQL_ASCII stores whatever bytes it is given.
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') throw new Error(`its encoding is ${encoding}, and must be UTF8`);
  return schema ?? undefined;
}
