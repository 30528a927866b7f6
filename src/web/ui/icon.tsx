const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5';

/** Each condition has an outline of its own, so that none is told by colour alone. */
const PATHS = {
  up: `${RING}M5.3 8.2l1.9 1.9l3.5-3.9`,
  down: 'M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4',
  broken: 'M8 1.2L14.8 8L8 14.8L1.2 8zM8 5v3.5M8 10.9v.1',
  stale: 'M4 1.75h8M4 14.25h8M5 1.75V4.5L11 11.5v2.75M11 1.75V4.5L5 11.5v2.75',
  degraded: 'M8 2L14.6 13.5H1.4zM8 6.5v3M8 11.5v.1',
  paused: 'M5.5 3v10M10.5 3v10',
  unknown: `${RING}M6.2 6.5a1.8 1.8 0 1 1 1.8 1.9v.5M8 11.2v.1`,
  disabled: `${RING}M3.6 12.4l8.8-8.8`,
  bell: 'M3 11.5h10l-1.2-2V6.3a3.8 3.8 0 0 0-7.6 0V9.5zM6.8 13.8h2.4',
  quiet: 'M3 11.5h10l-1.2-2V6.3a3.8 3.8 0 0 0-7.6 0V9.5zM6.8 13.8h2.4M2 2l12 12',
  check: 'M3 8.5l3.3 3.3L13 4.5',
  close: 'M4 4l8 8M12 4l-8 8',
  commit: 'M1 8h4M11 8h4M8 5a3 3 0 1 0 0 6a3 3 0 1 0 0-6',
  pin: 'M5.5 2h5M6.5 2v4L4 9.5h8L9.5 6V2M8 9.5V14.5',
  play: 'M4.5 2.8v10.4L13 8z',
  plus: 'M8 3v10M3 8h10',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9M10.3 10.3L14 14',
  theme: `${RING}M8 2v12M8 5h5M8 8h6M8 11h5`,
  link: 'M7 3H3v10h10V9M9.5 2.5h4v4M13.5 2.5L7.5 8.5',
  logo: 'M1.5 4.5l3.25 8L8 6l3.25 6.5l3.25-8',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
