import { classOfStatus } from '../../net/failure.ts';
import { headerText, type HttpResponse } from '../../net/http-exchange.ts';
import type { Scope } from '../../net/scope.ts';
import { certValue } from '../connection-values.ts';
import type { Observation } from '../probe.ts';
import { decodeText, parseJson } from './body.ts';
import { statusComplaints } from './complaints.ts';

export interface FinalResponse {
  response: HttpResponse;
  body: Buffer;
  url: string;
  requests: number;
  /** Whether the request that got it had an Authorization header, which a redirect may have removed. */
  wasAuthorized?: boolean;
}

export type Connection = Pick<Scope, 'ip' | 'cert' | 'timing'>;

export function observe(final: FinalResponse, connection: Connection): Observation {
  const { status, bytes } = final.response;
  return {
    values: new HttpValues(final, connection),
    complaints: statusComplaints(status),
    errorClass: classOfStatus(status),
    facts: { status, bytes, requests: final.requests },
  };
}

/** Each value is made when an assertion first reads it. */
class HttpValues {
  [name: string]: unknown;
  readonly #final: FinalResponse;
  readonly #connection: Connection;
  #body: string | undefined;
  #json: unknown;

  constructor(final: FinalResponse, connection: Connection) {
    this.#final = final;
    this.#connection = connection;
  }

  get status(): bigint {
    return BigInt(this.#final.response.status);
  }

  get headers(): Map<string, string | undefined> {
    const { response } = this.#final;
    return new Map(Object.keys(response.headers).map((name) => [name, headerText(response, name)]));
  }

  get body(): string {
    return (this.#body ??= decodeText(this.#final.body, headerText(this.#final.response, 'content-type')));
  }

  get json(): unknown {
    try {
      return (this.#json ??= parseJson(this.body));
    } catch {
      // The parser's message quotes a cut piece of the body, in which a secret could not be recognised.
      const type = headerText(this.#final.response, 'content-type') ?? 'no content type';
      throw new Error(`the body is not JSON: status ${this.status}, ${this.body === '' ? 'empty' : type}`);
    }
  }

  get url(): string {
    return this.#final.url;
  }

  get ip(): string | undefined {
    return this.#connection.ip;
  }

  get timing(): object {
    return this.#connection.timing;
  }

  get cert(): object | undefined {
    return certValue(this.#connection.cert, Date.now());
  }
}
