/** What the built-in monitors read of a worker. */
export interface Vitals {
  /** The thread whose heap is fullest, with its use as a share of its limit. */
  heap: { thread: string; used: number; limit: number };
  /** The file system of the data directory, in bytes. Undefined when it cannot be read. */
  disk: { path: string; free: number; size: number } | undefined;
}
