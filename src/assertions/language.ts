import {
  EvaluationError,
  ParseError,
  TypeError as CelTypeError,
  type ASTNode,
  type Environment,
} from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { own } from '../schema/data.ts';
import type { Path, Problem } from '../schema/problem.ts';
import { messageOf } from '../text/errors.ts';
import { didYouMean } from '../text/suggest.ts';
import { listed } from '../text/words.ts';
import { createEnvironment, LINEAR_MATCHES, useLinearRegex } from './dialect.ts';
import { readsOf, type Read } from './syntax-tree.ts';

export interface Variable {
  /** A CEL type. */
  type: string;
  description: string;
  /** Its fields with their descriptions, where they are fixed. Any other name is refused at load. */
  fields?: Readonly<Record<string, string>>;
  /** Its keys are all lower case, so any other spelling could never be found. */
  lowerCaseKeys?: boolean;
  /** Where a stored run has the number or text at these steps below the variable, if it is kept. For `plan --replay`. */
  stored?(steps: Path): StoredValue | undefined;
}

export interface StoredValue {
  /** In the details of a run. */
  at: Path;
  /** Makes what an assertion saw from what was stored, or gives undefined if that does not tell. */
  revive?(stored: unknown): unknown;
}

export type Variables = Readonly<Record<string, Variable>>;

export interface Expression {
  source: string;
  reads: Read[];
  ast: ASTNode;
  /** Throws when a value is missing or of the wrong type. */
  evaluate(values: object): unknown;
}

/** A `condition` gives true or false, a `number` something to record, and a `value` anything. */
export type Purpose = 'condition' | 'number' | 'value';

const TYPES_FOR: Record<Purpose, string[] | undefined> = {
  condition: ['bool', 'dyn'],
  number: ['int', 'uint', 'double', 'bool', 'dyn'],
  value: undefined,
};

class ExpressionError extends Error {
  readonly help: string | undefined;

  constructor(message: string, help?: string) {
    super(message);
    this.help = help;
  }
}

/** CEL over one set of variables. Tasks that share an expression share its compiled form. */
export class Language {
  readonly variables: Variables;
  readonly #compiled = new LRUCache<string, Expression>({ maxSize: 20_000, sizeCalculation: () => 1 });
  #environment: Environment | undefined;

  constructor(variables: Variables) {
    this.variables = variables;
  }

  /** Throws an {@link ExpressionError}. */
  compile(source: string, purpose: Purpose = 'condition'): Expression {
    const key = `${purpose} ${source}`;
    let expression = this.#compiled.get(key);
    if (!expression) this.#compiled.set(key, (expression = this.#compile(source, purpose)));
    return expression;
  }

  /** Why the expression at a place in the config does not compile, if it does not. */
  problems(source: string, path: Path, purpose: Purpose = 'condition'): Problem[] {
    try {
      this.compile(source, purpose);
      return [];
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      const message = `the ${purpose === 'condition' ? 'assertion' : 'expression'} is not valid: ${error.message}`;
      return [{ rule: 'config/assertion', path, message, help: error.help }];
    }
  }

  #compile(source: string, purpose: Purpose): Expression {
    this.#environment ??= Object.entries(this.variables).reduce(
      (environment, [name, { type }]) => environment.registerVariable(name, type),
      createEnvironment(),
    );
    try {
      const evaluate = this.#environment.parse(source);
      useLinearRegex(evaluate.ast);
      const { error, type } = evaluate.check();
      if (error) throw error;
      if (TYPES_FOR[purpose]?.includes(String(type)) === false) {
        throw purpose === 'number'
          ? new ExpressionError(`it gives a value of type ${type}, not a number`, 'convert text with double(…)')
          : new ExpressionError(`it gives a value of type ${type}, not true or false`, 'compare it with something');
      }
      const reads = readsOf(evaluate.ast, (name) => Object.hasOwn(this.variables, name));
      for (const read of reads) this.#checkField(read);
      return { source, reads, evaluate, ast: evaluate.ast };
    } catch (error) {
      if (error instanceof ExpressionError) throw error;
      throw new ExpressionError(celMessage(error), this.#helpFor(error, source));
    }
  }

  #checkField({ path: [name, field] }: Read): void {
    const variable = own(this.variables, String(name));
    if (typeof field !== 'string') return;
    if (variable?.fields && !Object.hasOwn(variable.fields, field)) {
      const known = Object.keys(variable.fields);
      const help = didYouMean(field, known) ?? `it has ${listed(known, 'and')}`;
      throw new ExpressionError(`${name} has no field ${field}`, help);
    }
    if (variable?.lowerCaseKeys && field !== field.toLowerCase()) {
      throw new ExpressionError(`names in ${name} are lower case`, `did you mean ${name}["${field.toLowerCase()}"]?`);
    }
  }

  #helpFor(error: unknown, source: string): string | undefined {
    const message = celMessage(error);
    const unknown = /^unknown variable: (\w+)/.exec(message)?.[1];
    if (unknown !== undefined) {
      if (source.includes(`-${unknown}`)) return 'write a name that has a dash in brackets: headers["content-type"]';
      const known = Object.keys(this.variables);
      return didYouMean(unknown, known) ?? `put text in quotes, or use ${listed(known, 'or')}`;
    }
    if (!(error instanceof ParseError)) return undefined;
    if (/unterminated string/.test(message))
      return 'if it holds " #", quote the whole line: YAML starts a comment there';
    if (/escape/.test(message)) return 'write a regular expression as a raw string: r"\\d+"';
    if (/[^=!<>]=[^=]/.test(source)) return 'compare with ==';
    if (/\s(and|or)\s|(^|\s)not\s/i.test(source)) return 'combine conditions with &&, || and !';
    return undefined;
  }
}

/** The library's message without its multi-line source excerpt. */
export function celMessage(error: unknown): string {
  const isCel = error instanceof ParseError || error instanceof CelTypeError || error instanceof EvaluationError;
  const message = (isCel ? error.summary : messageOf(error)).replaceAll(LINEAR_MATCHES, 'matches');
  return isCel ? message.charAt(0).toLowerCase() + message.slice(1) : message;
}
