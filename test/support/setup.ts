import fc from 'fast-check';
import { vi } from 'vitest';

fc.configureGlobal({ seed: 20_270_104 });

// Another file may have run in this process.
vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals();

// The developer's own settings, runtime and proxy must not reach a test.
for (const name of Object.keys(process.env)) {
  if (/^(GIT_|GITHUB_|WATCHBILL_|NODE_EXTRA_CA_CERTS$|FORCE_COLOR$)|_proxy$/i.test(name)) delete process.env[name];
}
Object.assign(process.env, {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Ada Author',
  GIT_AUTHOR_EMAIL: 'ada@example.com',
  GIT_COMMITTER_NAME: 'Ada Author',
  GIT_COMMITTER_EMAIL: 'ada@example.com',
  XDG_STATE_HOME: '/nonexistent/state',
  XDG_CACHE_HOME: '/dev/null/cache',
});
