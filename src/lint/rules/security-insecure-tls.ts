import { valueAt } from '../../schema/data.ts';
import { forEachConnection } from '../connections.ts';
import type { Rule } from '../rule.ts';

export default {
  id: 'security/insecure-tls',
  severity: 'warn',
  description:
    'No probe, channel, sink or archive sets `tls.insecure`, with which an expired or forged certificate passes.',
  ...forEachConnection(({ spec, path }) =>
    // The tls probe has its settings beside its host.
    [['tls', 'insecure'], ['insecure']]
      .filter((field) => valueAt(spec, field) === true)
      .map((field) => ({
        path: [...path, ...field],
        message: 'certificates are not verified',
        help: 'trust a private CA with tls.ca instead',
      })),
  ),
} satisfies Rule;
