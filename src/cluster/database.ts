import { Charge } from '../store/cluster/charge.ts';
import { connectionName, Leases, type Identity } from '../store/cluster/leases.ts';
import { Mail } from '../store/cluster/mail.ts';
import { openPostgres } from '../store/postgres.ts';
import { SECOND } from '../time/duration.ts';

export type Database = ReturnType<typeof openDatabase>;

const LEAST_PATIENCE_MS = 5 * SECOND;

/** Three pools, so that no amount of history or mail keeps a lease from being renewed. A connection opens when it is first used. */
export function openDatabase(url: string, identity: Identity, leaseMs: number) {
  const open = (connections: number) =>
    openPostgres(url, {
      name: connectionName(identity),
      connections,
      patienceMs: Math.max(leaseMs, LEAST_PATIENCE_MS),
    });
  const [forLease, forMail, forStore] = [open(2), open(3), open(5)];
  const pools = [forLease, forMail, forStore];
  return {
    db: forStore.db,
    leases: new Leases(forLease.db),
    mail: new Mail(forMail.db),
    charge: new Charge(forStore.db),
    client: forMail.client,
    sever: () => pools.forEach((pool) => pool.sever()),
  };
}
