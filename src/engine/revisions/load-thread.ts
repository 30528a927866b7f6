import { createHash } from 'node:crypto';
import type { ConfigFile } from '../../config/files.ts';
import { hasErrors, type Finding } from '../../config/finding.ts';
import { ConfigLoader, type LoadedConfig } from '../../config/loader.ts';
import { revisionOf, type Revision } from '../../config/revision.ts';
import { scriptsIn } from '../../config/scripts.ts';
/** Reads and resolves revisions away from the other threads: a large one takes seconds, and a hostile one much memory. */
import { validateFiles } from '../../lint/validate.ts';
import { readCommit } from '../../source/read-commit.ts';
import { readDirectory } from '../../source/read-directory.ts';
import { scriptsOf } from '../../source/read-scripts.ts';
import type { Snapshot } from '../../source/source.ts';
import { serveParent } from '../../threads/thread.ts';
import type { ComplianceReport } from './compliance-report.ts';
import {
  Compliance,
  enforcedErrors,
  type Enforced,
  type FindingPage,
  type FindingQuery,
  type LintCounts,
} from './compliance.ts';

export interface Loaded {
  /** The same for the same files. */
  digest: string;
  /** Undefined when a finding is an error. */
  revision: Revision | undefined;
  findings: Finding[];
  /** What `policy.enforce` has against it. */
  enforced: Enforced | undefined;
}

export interface LoadApi {
  load(snapshot: Snapshot): Promise<Loaded>;
  /** Lints the revision that runs. Undefined when it is not the one loaded last, nor the one linted before. */
  lint(digest: string): LintCounts | undefined;
  /** Of the revision that was linted last. */
  findings(query: FindingQuery): FindingPage | undefined;
  compliance(): ComplianceReport | undefined;
}

const MOST_READS = 5;

const loader = new ConfigLoader();
let latest: { digest: string; config: LoadedConfig } | undefined;
let applied: { digest: string; compliance: Compliance } | undefined;

serveParent<LoadApi>({
  async load(snapshot) {
    const files =
      snapshot.kind === 'commit'
        ? await readCommit(snapshot, (blob) => loader.has(blob))
        : readSettled(snapshot.directory);
    const config = await validateFiles(loader, files, scriptsOf(snapshot));
    const scripts = [...scriptsIn(config)].map(([path, { blob }]) => ({ path, blob }));
    const [digest, { findings }] = [digestOf([...files, ...scripts]), config];
    latest = { digest, config };
    if (hasErrors(findings)) return { digest, findings, revision: undefined, enforced: undefined };
    return { digest, findings, revision: revisionOf(config), enforced: enforcedErrors(config, Date.now()) };
  },
  lint(digest) {
    if (applied?.digest !== digest)
      applied = latest?.digest === digest ? { digest, compliance: new Compliance(latest.config) } : undefined;
    return applied?.compliance.counts(Date.now());
  },
  findings: (query) => applied?.compliance.findings(query, Date.now()),
  compliance: () => applied?.compliance.report(Date.now()),
});

/** Files that change while they are read could make a revision that never existed. */
function readSettled(directory: string): ConfigFile[] {
  let before = digestOf(readDirectory(directory));
  for (let reads = 1; reads < MOST_READS; reads++) {
    const files = readDirectory(directory);
    const digest = digestOf(files);
    if (digest === before) return files;
    before = digest;
  }
  throw new Error('the files keep changing while they are read');
}

function digestOf(files: ConfigFile[]): string {
  const lines = files.map((file) => `${file.path}\0${'blob' in file ? file.blob : file.refused}`);
  return createHash('sha256').update(lines.toSorted().join('\0')).digest('hex');
}
