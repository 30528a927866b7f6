/** A replay over the history of a running runtime, which only has to hand over what it has packed. */
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { unpack } from '../history/packing.ts';
import { joined } from '../history/table.ts';
import { replay, type ReadHistory } from '../replay/replay.ts';
import type { Replay } from '../replay/result.ts';
import type { Change } from '../replay/scope.ts';
import { storedRuns } from '../replay/stored-runs.ts';
import { parseOwnJson } from '../schema/data.ts';
import type { PackedRuns } from '../server/runs.ts';
import { UsageError } from '../text/errors.ts';
import { noSuchTask } from '../text/suggest.ts';
import { Client, queryOf, type ClientOptions } from './client.ts';

/** The runtime is looked for only once some history is needed. */
export function replayFromRuntime(change: Change, over: string, options: ClientOptions): Promise<Replay> {
  let client: Client | undefined;
  const read: ReadHistory = async (id, take) => {
    const text = (client ??= new Client(options)).stream(`/tasks/${id}/packed-runs${queryOf({ from: over })}`);
    try {
      for await (const line of createInterface({ input: Readable.from(text) })) {
        const { range, tables } = parseOwnJson<PackedRuns>(line);
        const filled = tables.map((each) => unpack(Buffer.from(each, 'base64'))).filter(({ length }) => length > 0);
        take(storedRuns(filled[0] && filled.length === 1 ? filled[0] : joined(filled), range));
      }
      return true;
    } catch (error) {
      if (error instanceof UsageError && error.message.startsWith(noSuchTask(id, []))) return false;
      throw error;
    }
  };
  return replay(change, over, read, Date.now());
}
