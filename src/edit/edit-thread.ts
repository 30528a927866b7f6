import { UsageError } from '../text/errors.ts';
/** Parsing and planning a large config takes seconds, which neither the main thread nor the load thread can spare. */
import { serveParent } from '../threads/thread.ts';
import { Editor } from './editor.ts';
import { EditRefusal } from './refusal.ts';

/** An error loses its class and its fields on the way between threads. */
export type Answer<T> = { value: T } | { refusal: Pick<EditRefusal, 'statusCode' | 'message'> };

async function answer<T>(work: Promise<T>): Promise<Answer<T>> {
  try {
    return { value: await work };
  } catch (error) {
    if (!(error instanceof EditRefusal || error instanceof UsageError)) throw error;
    return { refusal: { statusCode: error instanceof EditRefusal ? error.statusCode : 409, message: error.message } };
  }
}

const editor = new Editor();
const api = {
  starters: (...values: Parameters<Editor['starters']>) => answer(editor.starters(...values)),
  source: (...values: Parameters<Editor['source']>) => answer(editor.source(...values)),
  plan: (...values: Parameters<Editor['plan']>) => answer(editor.plan(...values)),
  prepare: (...values: Parameters<Editor['prepare']>) => answer(editor.prepare(...values)),
};

export type EditApi = typeof api;

serveParent<EditApi>(api);
