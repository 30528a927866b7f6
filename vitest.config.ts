import { defineConfig } from 'vitest/config';

/**
 * Most files share a process, since loading the source anew for each costs more than their tests. These need their own:
 * they mock a module, count what the process holds, or use a support file that has hooks.
 */
const ISOLATED = ['test/dashboard/*.test.ts', 'test/engine/leaks.test.ts', 'test/probes/host.test.ts'];

export default defineConfig({
  test: {
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 60_000,
    // Most tests wait on processes and sockets, so more files than cores can run at once.
    maxWorkers: 3,
    expect: { requireAssertions: true, poll: { timeout: 15_000, interval: 20 } },
    projects: [
      { extends: true, test: { name: 'isolated', include: ISOLATED } },
      { extends: true, test: { name: 'shared', include: ['test/**/*.test.ts'], exclude: ISOLATED, isolate: false } },
    ],
  },
});
