/** The files of one revision, as plain data that another thread can read them by. */
export type Snapshot = CommitSnapshot | { kind: 'directory'; directory: string };

export interface CommitSnapshot {
  kind: 'commit';
  /** Any directory from which git finds the repository. */
  repository: string;
  commit: string;
  /** The config directory inside the tree: empty, or ending in a slash. */
  prefix: string;
}

/** Where the head was last seen, for another thread to look at without asking a remote. */
export type Tip =
  | { kind: 'ref'; repository: string; prefix: string; ref: string; branch: string | null }
  | { kind: 'directory'; directory: string };

export interface Published {
  /** Without credentials. Null when the branch was made in a local repository. */
  remote: string | null;
  pullRequestUrl: string | null;
}

/** Where the runtime gets its config. */
export interface Source {
  /** For people. Holds no credentials. */
  readonly location: string;
  /** Null when it follows files, a detached HEAD, or a remote's default branch that is not known yet. */
  readonly branch: string | null;
  readonly tip: Tip;
  /** What should be running. Rejects with the reason when that cannot be found out. */
  head(): Promise<Snapshot>;
  /** A revision by name, without asking a remote. A source of files has none. */
  find?(name: string): Promise<CommitSnapshot | undefined>;
  /** Calls back when the head may have moved. A hint can be missed, so the caller also polls. */
  watch(onHint: () => void): Promise<void>;
  /** What the operator might expect to be applied, but is not. */
  unapplied(): Promise<string[]>;
  /** Says that the last head could not be read, so that a source with a cache can drop it. */
  distrust?(): Promise<void>;
  /** Makes a new branch of a commit that is in the tip's repository. A source of files cannot. */
  publish?(commit: string, branch: string): Promise<Published>;
  close(): Promise<void>;
}
