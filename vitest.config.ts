import { defineConfig } from 'vitest/config';
import { ProgramsFirst } from './test/support/sequencer.ts';

/**
 * Most files share a process, since loading the source anew for each costs more than their tests. These need their own:
 * they mock a module, count what the process holds, grow a large heap, or use a support file that has hooks.
 */
const ISOLATED = [
  'test/alerts/storms.test.ts',
  'test/dashboard/*.test.ts',
  'test/engine/leaks.test.ts',
  'test/probes/host.test.ts',
];

/** These run on SQLite, and again on PostgreSQL. See test/support/database.ts. */
const ON_BOTH_DATABASES = [
  'test/history/{compaction,figures,purge}.test.ts',
  'test/results/{pull,push}.test.ts',
  'test/store/*.test.ts',
  'test/telemetry/stored.test.ts',
];
const ON_POSTGRES = 'test/postgres/*.test.ts';

export default defineConfig({
  test: {
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most tests wait on processes and sockets, so more files than cores can run at once.
    maxWorkers: 4,
    sequence: { sequencer: ProgramsFirst },
    expect: { requireAssertions: true, poll: { timeout: 15_000, interval: 20 } },
    projects: [
      { extends: true, test: { name: 'isolated', include: ISOLATED } },
      {
        extends: true,
        test: { name: 'shared', include: ['test/**/*.test.ts'], exclude: [...ISOLATED, ON_POSTGRES], isolate: false },
      },
      {
        extends: true,
        test: {
          name: 'postgres',
          include: [...ON_BOTH_DATABASES, ON_POSTGRES],
          globalSetup: 'test/support/shared-postgres.ts',
          isolate: false,
        },
      },
    ],
  },
});
