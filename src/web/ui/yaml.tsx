import { stringify } from 'yaml';
import { Code } from './layout.tsx';

export function Yaml({ label, data }: { label: string; data: unknown }) {
  const lines = stringify(data, { lineWidth: 0 }).trimEnd().split('\n');
  return (
    <Code label={label}>
      {lines.map((line) => {
        const [, indent, key, rest = line] = /^([ -]*)([\w.-]+:)( .*|)$/.exec(line) ?? [];
        return (
          <>
            {indent}
            {key && <span class="key">{key}</span>}
            {`${rest}\n`}
          </>
        );
      })}
    </Code>
  );
}
