import { basename } from 'node:path';
import type { Plugin } from 'vite';

/**
 * undici expects a connection to serve many requests, and a check's serves one. What it does for each connection then takes
 * a third of a check's CPU and most of the probe thread's heap. No edit changes what it does.
 */
const EDITS: Record<string, [before: string, after: string][]> = {
  'client.js': [
    // V8 puts a function that is written straight into a property in the old generation, where it keeps the socket.
    ['this[kResume] = (sync) => resume(this, sync)', 'this[kResume] = resume.bind(undefined, this)'],
    ['this[kOnError] = (err) => onError(this, err)', 'this[kOnError] = onError.bind(undefined, this)'],
  ],
  'client-h1.js': [
    // A scavenge takes a WeakRef for a strong one, to the same effect. This is only for a timer that ends with the parser.
    ['new WeakRef(this)', '{ deref: () => this }'],
    // It closes a finished connection with an error that nobody sees, and whose stack Node formats at once.
    ["new InformationalError('reset')", 'RESET'],
    ['class Parser {', "const RESET = new InformationalError('reset')\n\nclass Parser {"],
  ],
};

export const leanUndici: Plugin = {
  name: 'lean-undici',
  transform: {
    filter: { id: /undici[\\/]lib[\\/]dispatcher[\\/]client(-h1)?\.js$/ },
    handler(source, id) {
      return EDITS[basename(id)]?.reduce((code, [before, after]) => {
        if (!code.includes(before))
          this.error(`undici no longer has ${before}: measure again, and mend or drop the edit`);
        return code.replaceAll(before, after);
      }, source);
    },
  },
};
