/** The series of the process and its host. */
import type { Tenure } from '../../runtime/tenure.ts';
import type { Figures } from '../figures.ts';
import { FILE_LIMIT, usedCpuMs, type Sample } from '../sampler.ts';
import type { ThreadMeter, ThreadSample } from '../thread-meter.ts';
import { family, seconds, type Labelled, type Value } from './exposition.ts';

export function processMetrics({ startedAt, restarts, crashes }: Tenure): string[] {
  return [
    family('process_start_time_seconds', 'When the process started.', seconds(startedAt)),
    family('process_cpu_seconds_total', 'User and system CPU time.', seconds(usedCpuMs())),
    family('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
    family('process_max_fds', 'The limit on open files.', Number.isFinite(FILE_LIMIT) ? FILE_LIMIT : null),
    family('watchbill_restarts_total', 'Earlier starts on this data directory.', restarts),
    family('watchbill_crashes_total', 'Those of them that ended without stopping.', crashes),
  ];
}

/** From the latest sample, so that a scrape waits for no thread and no disk. */
export function sampledMetrics({ to, figures, threads }: Sample, meter: ThreadMeter): string[] {
  return [
    family('watchbill_sample_timestamp_seconds', 'When the peaks, threads and host were last sampled.', seconds(to)),
    family('watchbill_runs_in_flight_peak', 'The most runs under way during that sample.', figures.inFlight),
    family('watchbill_runs_waiting_peak', 'The most runs that waited during that sample.', figures.waiting),
    family('process_open_fds', 'Open files and sockets.', figures.openFiles),
    family('process_threads', 'Threads of the operating system.', figures.osThreads),
    ...threadMetrics(threads, meter),
    ...hostMetrics(figures),
  ];
}

function threadMetrics(threads: ThreadSample[], { collected }: ThreadMeter): string[] {
  const each = (valueOf: (thread: ThreadSample) => Value, more = {}): Labelled[] =>
    threads.map((thread) => [{ thread: thread.name, ...more }, valueOf(thread)]);
  const heaps = (['young', 'old'] as const).flatMap((generation) =>
    each(({ heap }) => heap?.[generation], { generation }),
  );
  return [
    family(
      'watchbill_thread_answering',
      'Whether a thread answered when sampled.',
      each((one) => one.isAnswering),
    ),
    family('watchbill_heap_used_bytes', 'Heap in use.', heaps),
    family(
      'watchbill_heap_limit_bytes',
      'The most that the old generation can hold.',
      each(({ heap }) => heap?.limit),
    ),
    family(
      'watchbill_gc_collections_total',
      'Garbage collections.',
      each(({ name }) => collected.get(name)?.count),
    ),
    family(
      'watchbill_gc_seconds_total',
      'Time paused for them.',
      each(({ name }) => seconds(collected.get(name)?.ms)),
    ),
    family(
      'watchbill_event_loop_delay_p99_seconds',
      'P99 of how late a timer fired.',
      each((one) => seconds(one.loopP99)),
    ),
    family(
      'watchbill_event_loop_delay_max_seconds',
      'The latest that it fired.',
      each((one) => seconds(one.loopMax)),
    ),
  ];
}

function hostMetrics(host: Figures): string[] {
  return [
    family('watchbill_host_load1', 'Load average over 1 minute.', host.load1),
    family('watchbill_host_load5', 'Load average over 5 minutes.', host.load5),
    family('watchbill_host_load15', 'Load average over 15 minutes.', host.load15),
    family('watchbill_host_cpu_ratio', 'The share of all cores in use.', [
      [{ mode: 'user' }, ratio(host.hostCpuUser)],
      [{ mode: 'system' }, ratio(host.hostCpuSystem)],
    ]),
    family('watchbill_host_network_receive_bytes_per_second', 'Network traffic in.', host.networkReceived),
    family('watchbill_host_network_transmit_bytes_per_second', 'Network traffic out.', host.networkSent),
    family('watchbill_host_tcp_connections', 'TCP sockets that are not listening.', host.tcpConnections),
    family('watchbill_host_tcp_established', 'TCP connections that are established.', host.tcpEstablished),
    family('watchbill_host_disk_free_bytes', 'Space left for the data directory.', host.diskFree),
    family('watchbill_host_disk_size_bytes', 'The size of its file system.', host.diskSize),
  ];
}

function ratio(percent: number | null): number | null {
  return percent && Math.round(percent * 100) / 10_000;
}
