import { runDemo, type DemoOptions } from '../../demo/demo.ts';

export default async function demo(options: DemoOptions): Promise<never> {
  const stopping = new AbortController();
  // Repeats are ignored, so that the clean-up is finished. A terminal that is closed sends the last of these.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());
  await runDemo(options, stopping.signal);
  process.exit(0);
}
