import { randomUUID } from 'node:crypto';
import { EventEmitter, on } from 'node:events';
import type { Logger } from 'pino';
import type { Identity } from '../../store/cluster/leases.ts';
import type { Mail } from '../../store/cluster/mail.ts';
import { within } from '../../telemetry/patience.ts';
import { messageOf } from '../../text/errors.ts';
import { MiB } from '../../text/size.ts';
import { sleep, type Clock } from '../../time/clock.ts';
import { MINUTE, SECOND } from '../../time/duration.ts';
import { Chore } from '../chore.ts';
import type { Answer, Question } from './exchange.ts';
import type { Seal } from './seal.ts';

/** The node that took a request, and that node's admin token. */
export interface Asker {
  name: string;
  token: string;
}

export interface RelayOptions {
  clock: Clock;
  log: Logger;
  mail: Mail;
  seal: Seal;
  identity: Identity;
  token: string;
  /** Undefined unless this node is the manager. */
  answer(question: Question, asker: Asker): Promise<Answer> | undefined;
  /** Whether the process is still the manager, as far as this node knows. */
  isManager: (process: string) => boolean;
}

/** A part with no status and no bytes that is the last says that the request was not taken up. */
type Part = Partial<Omit<Answer, 'body'>> & { bytes?: Uint8Array; isLast: boolean; isBroken?: boolean };
type Note = { id: string } & ({ question: Question; asker: Asker; replyTo: string } | { part: Part });

/** Nothing has been done, so another manager may be asked. */
export class NotTaken extends Error {}

const PART_BYTES = MiB;
const NOTES_AT_ONCE = 20;
const LOOK_EVERY_MS = 20;
const LONGEST_SILENCE_MS = 2 * MINUTE;

export function relayAddress(process: string): string {
  return `relay ${process}`;
}

/** Passes API requests to the manager, and its replies back, through the database: nodes need no route to each other. */
export class Relay {
  readonly #options: RelayOptions;
  readonly #reading = new Chore(() => this.#read());
  readonly #parts = new EventEmitter<Record<string, [Part]>>();

  constructor(options: RelayOptions) {
    this.#options = options;
  }

  /** Takes what has come for this node. Never rejects. */
  read(): Promise<void> {
    return this.#reading.run();
  }

  async ask(manager: Identity, question: Question): Promise<Answer> {
    const { identity, token } = this.#options;
    const id = randomUUID();
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- `on` loses the emitter's types
    const parts = on(this.#parts, id) as AsyncIterableIterator<[Part]>;
    try {
      const note = { id, question, asker: { name: identity.name, token }, replyTo: identity.process };
      const sent = await this.#send(manager, note);
      const first = await this.#next(parts, manager).catch(async (error: unknown) => {
        throw (await this.#options.mail.withdraw(sent)) ? new NotTaken() : error;
      });
      if (first.status === undefined) throw new NotTaken();
      return { status: first.status, rawHeaders: first.rawHeaders ?? [], body: this.#bodyOf(first, parts, manager) };
    } catch (error) {
      await parts.return?.();
      throw error;
    }
  }

  async *#bodyOf(first: Part, parts: AsyncIterator<[Part]>, manager: Identity): AsyncGenerator<Uint8Array> {
    try {
      for (let part = first; ; part = await this.#next(parts, manager)) {
        if (part.isBroken) throw new Error('the reply was cut short');
        if (part.bytes) yield part.bytes;
        if (part.isLast) return;
      }
    } finally {
      await parts.return?.();
    }
  }

  async #next(parts: AsyncIterator<[Part], unknown>, manager: Identity): Promise<Part> {
    const { clock, isManager } = this.#options;
    const [coming, began] = [parts.next(), clock.monotonic()];
    // A manager that resigns in good order first answers what it has taken.
    for (let doubts = 0; doubts < 2 && clock.monotonic() - began < LONGEST_SILENCE_MS;) {
      const came = await within(clock, SECOND / 4, coming);
      if (came && !came.done) return came.value[0];
      if (!isManager(manager.process)) doubts++;
    }
    throw new Error('the manager went away before it answered');
  }

  async #read(): Promise<void> {
    const { log, mail, seal, identity } = this.#options;
    try {
      const taken = await mail.take('relays', relayAddress(identity.process), NOTES_AT_ONCE);
      for (const { body } of taken) {
        const { content: note, senderKey: publicKey } = seal.open<Note>(body);
        if ('part' in note) this.#parts.emit(note.id, note.part);
        else this.#reply(note, { process: note.replyTo, publicKey }).catch((error: unknown) => this.#onFailure(error));
      }
      if (taken.length === NOTES_AT_ONCE) void this.read();
    } catch (error) {
      log.debug(`cannot read relayed requests: ${messageOf(error)}`);
    }
  }

  async #reply({ id, question, asker }: Extract<Note, { question: Question }>, to: Recipient): Promise<void> {
    const answer = await this.#options.answer(question, asker);
    let [head, chunks, size]: [Partial<Part>, Uint8Array[], number] = [
      { status: answer?.status, rawHeaders: answer?.rawHeaders },
      [],
      0,
    ];
    const send = (ending: Pick<Part, 'isLast' | 'isBroken'>): Promise<number> => {
      const part = { ...head, ...ending, bytes: Buffer.concat(chunks) };
      [head, chunks, size] = [{}, [], 0];
      return this.#send(to, { id, part });
    };
    try {
      for await (const chunk of answer?.body ?? []) {
        chunks.push(chunk);
        if ((size += chunk.length) >= PART_BYTES) await this.#awaitTaking(await send({ isLast: false }));
      }
    } catch (error) {
      await send({ isLast: true, isBroken: true });
      throw error;
    }
    await send({ isLast: true });
  }

  /** So that a long export never piles up in the database. */
  async #awaitTaking(sent: number): Promise<void> {
    const { clock, mail } = this.#options;
    for (let waited = 0; await mail.isWaiting(sent); waited += LOOK_EVERY_MS) {
      if (waited > MINUTE) throw new Error('the node that asked no longer reads');
      await sleep(clock, LOOK_EVERY_MS);
    }
  }

  #send({ process, publicKey }: Recipient, note: Note): Promise<number> {
    return this.#options.mail.relay({
      recipient: relayAddress(process),
      body: this.#options.seal.close(note, publicKey),
    });
  }

  #onFailure(error: unknown): void {
    this.#options.log.debug(`cannot answer a relayed request: ${messageOf(error)}`);
  }
}

type Recipient = Pick<Identity, 'process' | 'publicKey'>;
