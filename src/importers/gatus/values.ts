/** What each of Gatus's placeholders is called in the assertions of each probe. */
import { pathFrom, quoted } from '../cel.ts';
import { Unsupported } from '../importer.ts';
import { EVERY_ITEM, type Placeholder } from './operand.ts';

export interface Subject {
  probe: 'http' | 'websocket' | 'tcp' | 'ssh' | 'tls' | 'dns' | 'ping' | 'grpc';
  /** For `tcp`, when a dialogue reads something. */
  body?: 'reply' | undefined;
  /** For `tcp` and `grpc`. */
  isSecure?: boolean;
  recordType?: string;
  /** In a suite: the CEL for each value of the context. */
  context?: ReadonlyMap<string, string>;
}

export interface Value {
  cel: string;
  /** An `answer` reads the variable of that name, which stands for each DNS answer. */
  type: 'whole' | 'ms' | 'days' | 'text' | 'flag' | 'json' | 'answer';
  /** The same, but giving the fallback where the path leads nowhere. */
  orElse?: (fallback: string) => string;
}

const BODY_LENGTH = '(body.startsWith("[") && body.endsWith("]") ? size(json) : size(bytes(body)))';

/** `root` is the variable that JSON paths start from. */
export function valueOf(placeholder: Placeholder, subject: Subject, caveats: string[], root = 'json'): Value {
  const { name, path, wrapper } = placeholder;
  const hasJson = subject.probe === 'http' || subject.probe === 'websocket';
  if (path.includes(EVERY_ITEM)) throw new Unsupported('[*] can be on only one side');
  if (name === 'BODY' && hasJson && (path.length > 0 || root !== 'json')) {
    const cel = pathFrom(root, path);
    const orElse = (fallback: string) => (path.length > 0 ? `${pathFrom(root, path, '?')}.orValue(${fallback})` : cel);
    if (wrapper === 'has') return { cel: `${orElse('null')} != null`, type: 'flag' };
    if (!wrapper) return { cel, type: 'json', orElse };
    caveats.push('len() of a list or a text is as before; of an object it now counts keys, and of a number it fails');
    return { cel: `size(${cel})`, type: 'whole', orElse: () => `size(${orElse('""')})` };
  }
  if (name === 'BODY' && hasJson && wrapper === 'len') return { cel: BODY_LENGTH, type: 'whole' };
  const value = plainValue(placeholder, subject, caveats);
  if (!value)
    throw new Unsupported(
      `[${name}]${path.length > 0 ? ' with this path' : ''} has no value in a ${subject.probe} check`,
    );
  if (!wrapper) return value;
  if (value.type === 'answer') {
    const first = `(size(answers) > 0 ? answers[0] : "")`;
    return wrapper === 'has' ? { cel: `${first} != ""`, type: 'flag' } : { cel: `size(${first})`, type: 'whole' };
  }
  const text = value.type === 'text' ? value.cel : `string(${value.cel})`;
  return wrapper === 'has' ? { cel: `${text} != ""`, type: 'flag' } : { cel: `size(${text})`, type: 'whole' };
}

function plainValue({ name, path }: Placeholder, subject: Subject, caveats: string[]): Value | undefined {
  const { probe, isSecure, recordType = '', context } = subject;
  const when = (isThere: unknown, cel: string, type: Value['type']) => (isThere ? { cel, type } : undefined);
  switch (name) {
    case 'STATUS':
      return when(probe === 'http', 'status', 'whole');
    case 'IP':
      return { cel: 'ip', type: 'text' };
    case 'DNS_RCODE':
      return when(probe === 'dns', 'rcode', 'text');
    case 'RESPONSE_TIME':
      if (probe === 'http') caveats.push('ms includes the time to read the body, which [RESPONSE_TIME] does not');
      return { cel: probe === 'ping' ? 'rtt.max' : 'ms', type: 'ms' };
    case 'CERTIFICATE_EXPIRATION':
      return when(isSecure || ['http', 'tls', 'websocket'].includes(probe), 'cert.daysLeft', 'days');
    case 'DOMAIN_EXPIRATION':
      throw new Unsupported("no probe reads when a domain's registration ends");
    case 'CONTEXT':
      return when(context?.has(path.join('.')), context?.get(path.join('.')) ?? '', 'json');
    case 'HEADER':
    case 'HEADERS':
      return when(
        probe === 'http' && path.length === 1,
        `headers[?${quoted(String(path[0]).toLowerCase())}].orValue("")`,
        'text',
      );
    case 'BODY':
    case 'DNS_ANSWER':
      if (probe === 'grpc') return when(path.join() === 'status', 'health', 'text');
      if (path.length > 0) return undefined;
      if (probe !== 'dns')
        return when(subject.body ?? ['http', 'websocket'].includes(probe), `${subject.body ?? 'body'}.trim()`, 'text');
      caveats.push('the condition is put to every DNS answer, where Gatus saw only the last');
      if (recordType === 'MX') return { cel: '(answer.split(" ")[1] + ".")', type: 'answer' };
      return { cel: ['CNAME', 'NS', 'PTR'].includes(recordType) ? '(answer + ".")' : 'answer', type: 'answer' };
    default:
      return undefined;
  }
}
