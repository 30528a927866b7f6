/** What the edit routes take and give. Plain data, since it also passes between threads. */
import type { Finding } from '../config/finding.ts';
import type { CutPlan } from '../plan/cut.ts';

export type TaskEdit =
  /** `file` defaults to `tasks/<id>.yaml`. A file that exists is added to. */
  | { op: 'create'; file?: string; text: string }
  | { op: 'edit'; id: string; text: string }
  | { op: 'disable' | 'enable' | 'delete'; ids: string[] }
  /** `path` is dotted, as in `owner.primary`. `value` is YAML text, and null unsets. */
  | { op: 'set'; ids: string[]; path: string; value: string | null };

/** The whole config, or the task `id` alone. It cannot be sent with other edits. */
export interface RollbackEdit {
  op: 'rollback';
  to?: string;
  id?: string;
}

export type Edit = TaskEdit | RollbackEdit;

export interface EditRequest {
  /** The `base` of what the user was shown. A task that has changed since is not overwritten. */
  base?: string | null;
  edits: Edit[];
}

export interface SubmitRequest extends EditRequest {
  /** The default is the plan's `message`. */
  message?: string;
}

export interface Starter {
  kind: 'template' | 'built-in' | 'probe';
  name: string;
  description: string;
  text: string;
  file: string;
}

export interface TemplateList {
  items: Starter[];
  next: null;
}

export interface TaskSource {
  id: string;
  /** From the config directory. */
  file: string;
  /** Where the text starts in the file. */
  line: number;
  /** To send back with the edit: a commit, or under `--worktree` a fingerprint of the text. */
  base: string;
  text: string;
  /** The other tasks that the same text makes, through its matrix. Cut to 1,000. */
  siblings: string[];
  siblingCount: number;
}

export interface EditFinding extends Finding {
  /** Its place in the text of `edits[edit]`, when it is there. */
  at?: { edit: number; line: number; column: number };
}

export interface EditPlan {
  /** The commit that the edits were made on: the head. Null under `--worktree`. */
  base: string | null;
  /** The commit that a rollback goes back to. */
  target: string | null;
  /** Why it cannot be submitted, or null if it can. Lint findings stand in the way only under `policy.enforce`. */
  refusal: string | null;
  /** Those that the edits bring about, errors first, cut to 100. */
  findings: EditFinding[];
  findingCount: number;
  plan: Omit<CutPlan, 'findings'>;
  diff: string;
  isDiffCut: boolean;
  /** What submitting gives. */
  delivery: 'branch' | 'patch';
  /** A commit message that says what the edits do. */
  message: string;
}

export interface EditResult extends Pick<EditPlan, 'base' | 'delivery' | 'plan'> {
  /** These two are null when the delivery is a patch. */
  branch: string | null;
  commit: string | null;
  /** Where the branch is, without credentials. Null for a branch in the local repository. */
  remote: string | null;
  pullRequestUrl: string | null;
  /** For `git am` or `git apply` at the repository's root. Always given. */
  patch: string;
  /** A name to save the patch under. */
  patchName: string;
  /** Why a branch was tried and not made. */
  pushError: string | null;
}
