import type { TaskSpec } from '../config/task-schema.ts';
import type { Window } from '../time/windows.ts';
import type { Draft } from './draft.ts';

/** What the person knows and the files do not say. */
export interface Hints {
  /** The values of the source's variables, by name. */
  var?: Record<string, string> | undefined;
  timezone?: string | undefined;
  userColumn?: boolean | undefined;
  owner?: string | undefined;
  backup?: string | undefined;
  tag?: Record<string, string> | undefined;
}

export interface Importer {
  title: string;
  /** Adds what the files hold to the draft. Throws a `UsageError` when they are not of its format. */
  read(paths: string[], draft: Draft): void | Promise<void>;
}

/** Its texts are plain, with a mark wherever a secret goes. Undefined fields and empty lists are left out. */
export type Task = Omit<TaskSpec, 'id'>;

export interface Check {
  task: Task;
  /** What its id is made from, if that is not its name. */
  key?: string | undefined;
  /** Names its file. */
  group?: string | undefined;
  /** Names its template. */
  template?: string | undefined;
  windows?: Maintenance[] | undefined;
}

export interface Maintenance extends Window {
  reason?: string | undefined;
}

export interface Place {
  file: string;
  line?: number | undefined;
  /** In a database, which has no lines: `monitor 12`. */
  row?: string | undefined;
}

export function placeText({ file, line, row }: Place): string {
  return line === undefined ? (row ? `${file}, ${row}` : file) : `${file}:${line}`;
}

/** Something cannot be carried over. The message says why, and quotes no value that could be a credential. */
export class Unsupported extends Error {
  readonly place: Place | undefined;

  constructor(message: string, place?: Place) {
    super(message);
    this.place = place;
  }
}
