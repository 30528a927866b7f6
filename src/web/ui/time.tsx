import { moment, NOTHING, span } from '../data/format.ts';
import { now } from '../data/runtime.ts';

type When = { at: string | null | undefined };

export function Moment({ at }: When) {
  return at ? (
    <time dateTime={at} title={at}>
      {moment(at)}
    </time>
  ) : (
    <>{NOTHING}</>
  );
}

export function Ago({ at, never = 'never' }: When & { never?: string }) {
  return at ? <Counting at={at} text={`${span(now.value - Date.parse(at))} ago`} /> : <>{never}</>;
}

export function Until({ at }: When) {
  if (!at) return <>{NOTHING}</>;
  const left = Date.parse(at) - now.value;
  return <Counting at={at} text={left < 500 ? 'due' : `in ${span(left)}`} />;
}

export function Lasting({ since }: { since: string }) {
  return <Counting at={since} text={span(now.value - Date.parse(since))} />;
}

function Counting({ at, text }: { at: string; text: string }) {
  return (
    <time dateTime={at} title={at}>
      {text}
    </time>
  );
}
