import type { RunDetails, RunView } from '../../../engine/run.ts';
import { isMap } from '../../../schema/data.ts';
import type { Explanation } from '../../../server/explain.ts';
import { bytes, milliseconds, number, sentence } from '../../data/format.ts';
import { QUICKLY } from '../../data/live.ts';
import { usePaged } from '../../data/paged.ts';
import { taskPath, usePlace } from '../../data/paths.ts';
import { Choices, Code, Facts, PagedList, Table, type Fact } from '../../ui/layout.tsx';
import { CommitLink, WorkerLink } from '../../ui/links.tsx';
import { Moment } from '../../ui/time.tsx';
import { Flag, OutcomeVerdict, toneOf } from '../../ui/verdict.tsx';
import { Yaml } from '../../ui/yaml.tsx';

const FILTERS = [
  { only: undefined, label: 'All', outcome: [] },
  { only: 'failures', label: 'Failures', outcome: ['fail', 'timeout', 'error'] },
  { only: 'warnings', label: 'Warnings', outcome: ['warn'] },
  { only: 'unrun', label: 'Did not run', outcome: ['skipped', 'missed', 'cancelled'] },
];

export function Runs({ task }: Explanation) {
  const place = usePlace();
  const filter = FILTERS.find(({ only }) => only === place.get('only'));
  const [from, to] = [place.get('from'), place.get('to')];
  const list = usePaged<RunView>(taskPath(task.id, 'runs'), { outcome: filter?.outcome, from, to }, QUICKLY);
  return (
    <>
      <div class="toolbar">
        <Choices
          label="Outcome"
          choices={FILTERS.map((each) => ({
            label: each.label,
            href: place.hrefWith({ only: each.only, cursor: null }),
            isCurrent: each === filter,
          }))}
        />
        {(from ?? to) && <a href={place.hrefWith({ from: null, to: null, cursor: null })}>Show runs of any time</a>}
      </div>
      <div class="card">
        <PagedList list={list} empty="There are no such runs.">
          {(runs) => runs.map((run) => <RunRow key={run.id} run={run} />)}
        </PagedList>
      </div>
    </>
  );
}

function RunRow({ run }: { run: RunView }) {
  const { outcome, scheduledAt, attempts, ms, reason, output, locations = {} } = run;
  return (
    <details class="run">
      <summary>
        <OutcomeVerdict of={outcome} />
        <Moment at={scheduledAt} />
        <span class="figure">{attempts > 0 && milliseconds(ms)}</span>
        <span class="gist">
          {attempts > 1 && <Flag>{attempts} attempts</Flag>}
          {(['fallback', 'maintenance', 'drill'] as const).map((flag) => run[flag] && <Flag tone="info">{flag}</Flag>)}
          {votesIn(locations).map((vote) => (
            <Flag tone={toneOf(vote.outcome)}>
              {vote.place} {vote.outcome}
            </Flag>
          ))}
          {reason ? <span class="said">{reason}</span> : <span class="muted">{output ?? run.status}</span>}
        </span>
      </summary>
      <Details run={run} />
    </details>
  );
}

type Locations = NonNullable<RunDetails['locations']>;

function votesIn(locations: Locations) {
  return Object.entries(locations)
    .map(([place, vote]) => ({ place, ...vote }))
    .toSorted((a, b) => a.place.localeCompare(b.place));
}

function Votes({ locations }: { locations: Locations }) {
  const votes = votesIn(locations);
  if (votes.length === 0) return null;
  return (
    <Table
      items={votes}
      columns={[
        { title: 'From', cell: ({ place }) => <strong>{place}</strong> },
        { title: 'Vote', cell: ({ outcome }) => <OutcomeVerdict of={outcome} /> },
        { title: 'Worker', cell: ({ worker }) => <WorkerLink name={worker} /> },
        { title: 'Took', look: 'figure', cell: ({ ms }) => milliseconds(ms) },
        { title: 'What it found', look: 'wide', cell: ({ reason }) => reason && <span class="said">{reason}</span> },
      ]}
    />
  );
}

function Details({ run }: { run: RunView }) {
  const {
    id,
    task: _task,
    outcome,
    scheduledAt,
    startedAt,
    ms,
    attempts,
    reason = null,
    commit,
    retried = [],
    locations = {},
    ...seen
  } = run;
  const { errorClass, phase, timing, ip, status, bytes: size, numbers = {}, tail, ...others }: RunDetails = seen;
  const phases = Object.entries<number>(timing ?? {}).filter(([, spent]) => spent > 0);
  const rest = Object.entries(others);
  const facts: Fact[] = [
    ['Run', <code>{id}</code>],
    [
      'Started',
      attempts > 0 && (
        <>
          <Moment at={startedAt} />, {milliseconds(Math.max(0, Date.parse(startedAt) - Date.parse(scheduledAt)))} after
          its slot
        </>
      ),
    ],
    ['Revision', commit && <CommitLink commit={commit} />],
    ['Failed in', phase && `the ${phase} phase`],
    ['Class of error', errorClass],
    ['Status', status],
    ['Address', ip],
    ['Size', typeof size === 'number' && bytes(size)],
    ['Phases', phases.map(([name, spent]) => `${name} ${milliseconds(spent)}`).join(' · ')],
    [
      'Numbers',
      Object.entries(numbers)
        .map(([name, value]) => `${name} ${number(value)}`)
        .join(' · '),
    ],
    ['Output', typeof tail === 'string' && <Code label="The end of its output">{tail}</Code>],
    ...rest.map(([name, value]): Fact => [
      sentence(name),
      isMap(value) || Array.isArray(value) ? <Yaml label={name} data={value} /> : String(value),
    ]),
  ];
  // The votes say all that one attempt would.
  const tried = attempts > (run.locations ? 1 : 0) ? [...retried, { outcome, ms, reason }] : [];
  return (
    <div class="run-details">
      <Votes locations={locations} />
      {tried.length > 0 && (outcome !== 'ok' || attempts > 1) && (
        <Table
          items={tried.map((attempt, i) => ({ ...attempt, count: attempts - tried.length + i + 1 }))}
          columns={[
            { title: 'Attempt', cell: ({ count }) => count },
            { title: 'Outcome', cell: (attempt) => <OutcomeVerdict of={attempt.outcome} /> },
            { title: 'Took', look: 'figure', cell: (attempt) => milliseconds(attempt.ms) },
            { title: 'What it found', look: 'wide', cell: (attempt) => <span class="said">{attempt.reason}</span> },
          ]}
        />
      )}
      <Facts facts={[['Reason', tried.length === 0 && reason], ...facts]} />
    </div>
  );
}
