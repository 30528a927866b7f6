import type { Finding } from '../../config/finding.ts';
import { sentence } from '../data/format.ts';
import { TaskLink } from './links.tsx';
import { SeverityVerdict } from './verdict.tsx';

export function Findings({ findings, linksTasks }: { findings: readonly Finding[]; linksTasks?: boolean }) {
  return (
    <ul class="findings">
      {findings.map(({ severity, rule, message, file, line, column, task, help, source }) => (
        <li>
          <SeverityVerdict of={severity} />
          <div>
            <p>{message}</p>
            {help && <p class="muted">{sentence(help)}</p>}
            {source && <code class="line">{source.trim()}</code>}
            <p class="muted small">
              {task && <>{linksTasks ? <TaskLink id={task} /> : task} · </>}
              {file ? `${file}:${line}:${column}` : `line ${line}`} · {rule}
            </p>
          </div>
        </li>
      ))}
    </ul>
  );
}
