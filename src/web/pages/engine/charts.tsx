import type { EngineSeries } from '../../../server/telemetry.ts';
import type { FigureName } from '../../../telemetry/figures.ts';
import { Chart, type Line } from '../../charts/chart.tsx';
import { useMarks } from '../../charts/marks.ts';
import { useRange } from '../../charts/range.tsx';
import { bytes, milliseconds, NOTHING, number, percent, type Format } from '../../data/format.ts';
import { SLOWLY, useLive } from '../../data/live.ts';
import { withQuery } from '../../data/paths.ts';
import { Loaded } from '../../ui/layout.tsx';

type Point = EngineSeries['points'][number];

/** `isRate` turns a step's total into one a second, since the last step is not whole. */
type Plan = [title: string, format: Format, lines: Partial<Record<FigureName, string>>, isRate?: boolean];

const bytesASecond: Format = (value) => (typeof value === 'number' ? `${bytes(value)}/s` : NOTHING);

const SECTIONS: Record<string, Plan[]> = {
  Scheduler: [
    ['Scheduling delay', milliseconds, { delayP50: 'P50', delayP99: 'P99', delayMax: 'Longest' }],
    ['Runs a second', number, { passed: 'Passed', failed: 'Failed', noVerdict: 'No verdict' }, true],
    ['Duration of runs', milliseconds, { durationP50: 'P50', durationP90: 'P90', durationP99: 'P99' }],
    ['Queues', number, { inFlight: 'In flight', waiting: 'Waiting', outbox: 'Outbox' }],
    ['Time to apply a revision', milliseconds, { reloadMs: 'Longest' }],
    ['Event-loop delay, P99', milliseconds, { probeLoopP99: 'Probes', mainLoopP99: 'Main' }],
  ],
  Process: [
    ['CPU, of one core', percent, { cpuPercent: 'Used' }],
    ['Memory', bytes, { rss: 'Resident', heapOld: 'Old heap', heapYoung: 'Young heap' }],
    ['Garbage collection a second', milliseconds, { gcMs: 'Time' }, true],
    ['Threads and open files', number, { openFiles: 'Open files', osThreads: 'Threads' }],
    ['Heap, of its limit', percent, { heapPercent: 'Fullest thread' }],
    ['Restarts so far', number, { restarts: 'Restarts', crashes: 'Crashes' }],
  ],
  Host: [
    ['Load', number, { load1: '1 minute', load5: '5 minutes', load15: '15 minutes' }],
    ['CPU', percent, { hostCpuUser: 'User', hostCpuSystem: 'System' }],
    ['Network', bytesASecond, { networkReceived: 'Received', networkSent: 'Sent' }],
    ['TCP connections', number, { tcpConnections: 'All', tcpEstablished: 'Established' }],
    ['Free disk', bytes, { diskFree: 'Free' }],
  ],
};

export function EngineCharts({ worker }: { worker?: string }) {
  const series = useLive<EngineSeries>(withQuery('engine/series', { ...useRange().query, worker }), SLOWLY);
  const marks = useMarks();
  return (
    <Loaded live={series}>
      {(data) =>
        Object.entries(SECTIONS).map(([section, plans]) => (
          <>
            <h2 class="section">{section}</h2>
            <div class="charts three">
              {plans.map((plan) => (
                <Chart
                  title={plan[0]}
                  format={plan[1]}
                  kind={Object.values(plan[2]).includes('P50') ? 'spread' : 'lines'}
                  timeline={{ ...data, marks }}
                  lines={linesOf(plan)}
                />
              ))}
            </div>
          </>
        ))
      }
    </Loaded>
  );
}

function linesOf([, , lines, isRate]: Plan): Line<Point>[] {
  return Object.entries(lines).map(([name, label]) => ({
    label,
    value(point) {
      const value: unknown = Reflect.get(point, name);
      return typeof value === 'number' ? value / (isRate ? point.seconds || 1 : 1) : null;
    },
  }));
}
