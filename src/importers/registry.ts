import type { Importer } from './importer.ts';

export const IMPORTERS = {
  gatus: () => import('./gatus/index.ts'),
  upptime: () => import('./upptime.ts'),
  blackbox: () => import('./blackbox/index.ts'),
  kuma: () => import('./kuma/index.ts'),
  crontab: () => import('./crontab/index.ts'),
} satisfies Record<string, () => Promise<{ default: Importer }>>;

export type Format = keyof typeof IMPORTERS;
