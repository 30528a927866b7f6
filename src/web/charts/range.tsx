/** The time range of a page's charts, which is in its URL. */
import { parseMomentOrAge } from '../../time/range.ts';
import { moment } from '../data/format.ts';
import { usePlace } from '../data/paths.ts';
import { now } from '../data/runtime.ts';
import { ask, Field } from '../ui/dialog.tsx';
import { Choices } from '../ui/layout.tsx';

const PRESETS = ['15m', '1h', '6h', '1d', '7d', '30d', '90d'];

export function useRange() {
  const place = usePlace();
  const query = { from: place.get('from') ?? '1d', to: place.get('to') };
  const choose = (from: number, to: number): void =>
    place.change({ from: new Date(from).toISOString(), to: new Date(to).toISOString() });
  return { query, choose };
}

export function RangePicker() {
  const place = usePlace();
  const { query, choose } = useRange();
  const [from, to] = [query.from, query.to ?? '0s'].map((text) => parseMomentOrAge(text, now.peek()));
  const isPreset = query.to === undefined && PRESETS.includes(query.from);
  const askRange = (): void =>
    ask({
      title: 'Choose a time range',
      body: (
        <>
          <Field label="From">
            <input type="datetime-local" name="from" required defaultValue={localInput(from)} />
          </Field>
          <Field label="To">
            <input type="datetime-local" name="to" required defaultValue={localInput(to)} />
          </Field>
          <p class="muted small">
            Times are in {Intl.DateTimeFormat().resolvedOptions().timeZone}. You can also drag across a chart.
          </p>
        </>
      ),
      action: {
        label: 'Show',
        submit(field) {
          const [start, end] = [Date.parse(field('from')), Date.parse(field('to'))];
          if (!(start < end)) return Promise.reject(new Error('the start must be before the end'));
          choose(start, end);
          return Promise.resolve(undefined);
        },
      },
    });
  return (
    <div class="tools">
      <Choices
        label="Time range"
        choices={PRESETS.map((preset) => ({
          label: preset,
          href: place.hrefWith({ from: preset, to: null }),
          isCurrent: isPreset && preset === query.from,
        }))}
      />
      <button onClick={askRange}>{isPreset || !from || !to ? 'Other…' : `${moment(from)} to ${moment(to)}`}</button>
    </div>
  );
}

function localInput(time = Date.now()): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
