import type { FastifyRequest } from 'fastify';
import type { Caller } from '../access/roles.ts';
import { printable } from '../text/words.ts';
import { addressOf } from './refusals.ts';
import { callerOf } from './route-terms.ts';

export interface ActionBody {
  actor?: string;
  reason?: string;
}

export const REASON = { type: 'string', maxLength: 1000 };

/** The schema of an action's body. An unknown key is refused, since it may be a misspelt `until`. */
export function actionSchema(properties: object = {}, required: string[] = []) {
  const actor = { type: 'string', maxLength: 200 };
  return { body: { type: 'object', properties: { actor, ...properties }, required, additionalProperties: false } };
}

/** Who asks, for the audit trail. */
export function actorOf(request: FastifyRequest<{ Body: ActionBody }>): string {
  return describeActor(callerOf(request), request.body.actor, addressOf(request));
}

/** A verified name is followed by what vouches for it, in square brackets. The admin token vouches for no name. */
export function describeActor(caller: Caller, claimed: string | undefined, address: string): string {
  if (caller.via !== 'proxy' && caller.token === null)
    return `${plain(claimed ?? (caller.via === 'cookie' ? caller.name : 'someone'))} at ${address}`;
  const addition = claimed && claimed !== caller.name ? ` for ${plain(claimed)}` : '';
  return `${plain(caller.name)} [${caller.via === 'proxy' ? 'proxy' : 'token'}]${addition} at ${address}`;
}

/** With every kind of bracket made round, no text can pass as a verified name. */
function plain(text: string): string {
  return printable(text)
    .replace(/\p{Ps}/gu, '(')
    .replace(/\p{Pe}/gu, ')');
}
