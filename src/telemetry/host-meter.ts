import { cpuBetween, readCpuTimes, readLoad, type CpuTimes } from '../host/cpu.ts';
import { readDisk } from '../host/disks.ts';
import { readMounts } from '../host/mounts.ts';
import { readConnections, readTraffic, trafficBetween, type Traffic } from '../host/network.ts';
import { PROC } from '../host/proc.ts';
import { countOpenFiles, countThreads } from '../host/self.ts';
import { Scope } from '../net/scope.ts';
import { within, type Clock } from '../time/clock.ts';
import type { Figures } from './figures.ts';

/** Reads the machine, and what it knows of this process. A figure that fails or hangs is left out, and holds up no other. */
export class HostMeter {
  readonly #clock: Clock;
  readonly #data: string;
  readonly #proc: string;
  #before: { at: number; times: CpuTimes | undefined; totals: Map<string, Traffic> | undefined } | undefined;

  constructor(clock: Clock, data: string, proc = PROC) {
    this.#clock = clock;
    this.#data = data;
    this.#proc = proc;
  }

  /** Rates are since the call before, so the first has none. */
  async take(patience: number): Promise<Partial<Figures>> {
    const [proc, scope, at, before] = [this.#proc, new Scope(), this.#clock.monotonic(), this.#before];
    const known = <T>(read: () => T | Promise<T>): Promise<T | undefined> =>
      within(this.#clock, patience, Promise.resolve().then(read)).catch(() => undefined);
    const [openFiles, osThreads, load, times, totals, tcp, disk] = await Promise.all([
      known(() => countOpenFiles(proc)),
      known(() => countThreads(proc)),
      known(readLoad),
      known(() => readCpuTimes(proc)),
      known(() => readTraffic(undefined, proc)),
      known(() => readConnections({ isCancelled: () => scope.closed }, proc)),
      known(async () => readDisk(this.#data, await readMounts(proc), scope)),
    ]);
    scope.close();
    this.#before = { at, times, totals };
    const cpu = before?.times && times && cpuBetween(before.times, times);
    const traffic = before?.totals && totals && trafficBetween(before.totals, totals, at - before.at);
    return {
      osThreads,
      openFiles,
      load1: load?.avg1,
      load5: load?.avg5,
      load15: load?.avg15,
      hostCpuUser: cpu?.user,
      hostCpuSystem: cpu?.system,
      networkReceived: traffic?.received,
      networkSent: traffic?.sent,
      tcpConnections: tcp?.total,
      tcpEstablished: tcp?.established,
      diskFree: disk?.available,
      diskSize: disk?.total,
    };
  }
}
