import { own, valueAt, type DataMap } from '../schema/data.ts';
import type { Path, Problem } from '../schema/problem.ts';
import {
  CAPTURE_NAME,
  captureReference,
  fillSecrets,
  hasSecret,
  SECRET_NAME,
  secretReference,
} from '../secrets/references.ts';
import { didYouMean } from '../text/suggest.ts';
import { DEEPEST_NESTING, expandedTooFar, LARGEST_EXPANDED_TASK, nestedTooDeep, VALUE_WEIGHT } from './limits.ts';
import { isMapping, textOf } from './yaml/spelt.ts';

const REFERENCE = /\$\$\{\{|\$\{\{\s*([a-z]+)\s*[.[]([^{}]*)(\}\})?/gi;
const WHOLE_REFERENCE = /^\$\{\{\s*(vars|matrix)\.([^{}]*)\}\}$/;
const NAMESPACES = ['vars', 'matrix', 'secrets', 'steps'];

/** Stands in for a value that cannot be worked out. What follows from that has been reported, or is not a fault. */
export const UNRESOLVED = Symbol('unresolved');

export interface Bindings {
  vars: DataMap;
  /** `unknown` while a template is checked on its own, with no task to give it a matrix. */
  matrix?: DataMap | 'unknown' | undefined;
}

/** Replaces `${{ vars.X }}` and `${{ matrix.X }}`. Secrets, captured values and escapes are left for later. */
export class Substitution {
  readonly problems: Problem[] = [];
  /** The size of all that it has produced. */
  weight = 0;
  readonly #bindings: Bindings;
  readonly #open: string[] = [];

  constructor(bindings: Bindings) {
    this.#bindings = bindings;
  }

  /** A deep copy that shares nothing with the input. */
  apply(value: unknown, path: Path = []): unknown {
    if (path.length > DEEPEST_NESTING) throw nestedTooDeep();
    this.#charge(VALUE_WEIGHT + (textOf(value)?.length ?? 0));
    if (typeof value === 'string') return value.includes('${{') ? this.#text(value, path) : value;
    if (Array.isArray(value)) return value.map((item: unknown, i) => this.apply(item, [...path, i]));
    if (!isMapping(value)) return value;
    const copy: DataMap = {};
    for (const key of Object.keys(value)) {
      this.#charge(key.length);
      copy[key] = this.apply(value[key], [...path, key]);
    }
    return copy;
  }

  /** What a value stands for if it is one whole reference, with the references inside that left alone. */
  peek(value: unknown): unknown {
    let found = value;
    for (let hops = 0; hops < DEEPEST_NESTING; hops++) {
      const [, namespace, name] = (typeof found === 'string' && WHOLE_REFERENCE.exec(found)) || [];
      if (name === undefined) return found;
      found = lookUp(namespace === 'vars' ? this.#bindings.vars : this.#bindings.matrix, name.trimEnd());
    }
    return undefined;
  }

  #text(text: string, path: Path): unknown {
    const whole = WHOLE_REFERENCE.exec(text);
    if (whole) return this.#valueOf(whole[1] ?? '', whole[2]?.trimEnd() ?? '', path);
    let result = '';
    let end = 0;
    let isResolved = true;
    // Kept apart, since a look at the end of `result` would copy all of it for each reference.
    let tail = '';
    for (const match of text.matchAll(REFERENCE)) {
      const between = text.slice(end, match.index);
      result += between;
      tail = between || tail;
      end = match.index + match[0].length;
      const piece = this.#piece(match, path);
      if (piece === UNRESOLVED) isResolved = false;
      else if (tail.endsWith('$') && piece.startsWith('${{')) {
        return this.#report(
          path,
          'a value that ends in $ cannot stand right before a secret or a captured value',
          'put the $ in the secret or the capture',
        );
      } else [result, tail] = [result + piece, piece || tail];
    }
    return isResolved ? result + text.slice(end) : UNRESOLVED;
  }

  #piece([written, namespace, padded = '', closing]: RegExpMatchArray, path: Path): string | typeof UNRESOLVED {
    const name = padded.trimEnd();
    if (namespace === undefined) return written;
    if (!NAMESPACES.includes(namespace)) {
      const help =
        namespace === 'env' ? 'use ${{ secrets.NAME }} or ${{ vars.NAME }}' : didYouMean(namespace, NAMESPACES);
      return help === undefined ? written : this.#report(path, `there is no \${{ ${namespace}.… }}`, help);
    }
    if (namespace === 'steps' && path[path[0] === 'fallback' ? 1 : 0] !== 'steps') {
      return this.#report(path, '${{ steps.… }} can be used only in a steps probe', 'for the text itself, write $${{');
    }
    if (!closing || !written.includes(`${namespace}.`)) {
      return this.#report(path, `"${written}" is not a whole reference`, `write \${{ ${namespace}.NAME }}`);
    }
    if (namespace === 'secrets') {
      if (SECRET_NAME.test(name)) return secretReference(name);
      return this.#report(path, `"${name}" cannot name a secret`, 'use letters, digits, underscores and dashes');
    }
    if (namespace === 'steps') {
      if (CAPTURE_NAME.test(name)) return captureReference(name);
      const help = "write ${{ steps.NAME }} with a name from an earlier step's capture, and no step name";
      return this.#report(path, `"${name}" cannot name a captured value`, help);
    }
    const value = this.#valueOf(namespace, name, path);
    if (value === UNRESOLVED) return value;
    const kind = value === null ? 'empty' : 'a list or a map';
    return textOf(value) ?? this.#report(path, `${namespace}.${name} is ${kind}, so it cannot be part of a text`);
  }

  #valueOf(namespace: string, name: string, path: Path): unknown {
    const reference = `${namespace}.${name}`;
    const values = namespace === 'vars' ? this.#bindings.vars : this.#bindings.matrix;
    if (values === 'unknown') return UNRESOLVED;
    if (values === undefined) return this.#report(path, `${reference} is used, but there is no matrix here`);
    const value = lookUp(values, name);
    if (value === undefined) {
      const where = namespace === 'vars' ? 'add it under vars in watchbill.yaml' : "add it to the task's matrix";
      return this.#report(path, `${reference} is not defined`, didYouMean(name, Object.keys(values)) ?? where);
    }
    if (this.#open.includes(reference)) return this.#report(path, `${reference} is defined in terms of itself`);
    if (this.#open.length >= DEEPEST_NESTING) throw nestedTooDeep();
    this.#open.push(reference);
    const result = this.apply(value, path);
    this.#open.pop();
    return result;
  }

  #charge(weight: number): void {
    if ((this.weight += weight) > LARGEST_EXPANDED_TASK) throw expandedTooFar('this', LARGEST_EXPANDED_TASK);
  }

  #report(path: Path, message: string, help?: string): typeof UNRESOLVED {
    this.problems.push({ rule: 'config/reference', path, message, help });
    return UNRESOLVED;
  }
}

function lookUp(values: Bindings['matrix'], name: string): unknown {
  if (typeof values !== 'object') return undefined;
  return Object.hasOwn(values, name) ? own(values, name) : valueAt(values, name.split('.'));
}

/** Finishes text that is not part of a connection: it is shown to people, so no secret can be in it. */
export function settleText(text: string, path: Path, problems: Problem[]): string {
  if (hasSecret(text)) {
    const message = 'a secret can be used only in a probe or a channel, or under results or archive.s3';
    problems.push({ rule: 'config/value', path, message, help: 'this field is stored and shown to people' });
  }
  return fillSecrets(text, secretReference);
}
