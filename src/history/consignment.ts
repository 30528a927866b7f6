import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { PutFile } from '../archive/archive.ts';
import type { EngineEvent } from '../engine/events.ts';
import { runView, type Run } from '../engine/run.ts';
import { rfc3339 } from '../time/clock.ts';

/** Before compression. It is all held in memory. */
const FULL_BYTES = 16 * 1024 * 1024;

/** History on its way to the archive, with the deletions that wait for it to arrive. */
export class Consignment {
  /** By folder: the kind of record and its day. */
  readonly #parts = new Map<string, Buffer[]>();
  readonly #deletions: (() => Promise<void>)[] = [];
  #bytes = 0;

  get isFull(): boolean {
    return this.#bytes >= FULL_BYTES;
  }

  addRuns(runs: Run[]): void {
    this.#add(runs.map((run) => ['runs', run.scheduledAt, runView(run)]));
  }

  addEvents(events: EngineEvent[]): void {
    this.#add(events.map((event) => [shelfOf(event.kind), event.at, { ...event, at: rfc3339(event.at) }]));
  }

  onceArchived(deletion: () => Promise<void>): void {
    this.#deletions.push(deletion);
  }

  /** Deletes nothing unless every file is confirmed. A file is named by its content, so sending it again is harmless. */
  async deliver(put: PutFile | undefined): Promise<void> {
    for (const [folder, parts] of this.#parts) {
      const bytes = await promisify(gzip)(Buffer.concat(parts));
      await put?.(`${folder}/${createHash('sha256').update(bytes).digest('hex').slice(0, 24)}.jsonl.gz`, bytes);
    }
    this.#parts.clear();
    this.#bytes = 0;
    for (const deletion of this.#deletions.splice(0)) await deletion();
  }

  #add(records: [shelf: string, at: number, record: object][]): void {
    for (const [shelf, at, record] of records) {
      const [folder, line] = [`${shelf}/${rfc3339(at).slice(0, 10)}`, Buffer.from(`${JSON.stringify(record)}\n`)];
      if (!this.#parts.get(folder)?.push(line)) this.#parts.set(folder, [line]);
      this.#bytes += line.length;
    }
  }
}

function shelfOf(kind: string): string {
  if (/^(alert|delivery)\./.test(kind)) return 'alerts';
  return /^(config|revision)\./.test(kind) ? 'changes' : 'events';
}
