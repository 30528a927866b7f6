import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { Identity } from '../../store/cluster/leases.ts';
import type { Mail } from '../../store/cluster/mail.ts';
import { messageOf } from '../../text/errors.ts';
import { MiB } from '../../text/size.ts';
import { sleep, within, type Clock } from '../../time/clock.ts';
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

/** A first part with no status says that the request was not taken up. */
type Part = Partial<Omit<Answer, 'body'>> & { bytes: Uint8Array; isLast: boolean; isBroken?: boolean };
type Note = { id: string } & ({ question: Question; asker: Asker; replyTo: string } | { part: Part });

/** Nothing has been done, so another manager may be asked. */
export class NotTaken extends Error {}

const PART_BYTES = MiB;
const NOTES_AT_ONCE = 20;
const LOOK_EVERY_MS = 20;
/** A manager that resigns in good order first answers what it has taken. */
const LAST_WORDS_MS = SECOND / 2;
const LONGEST_SILENCE_MS = 2 * MINUTE;

export function relayAddress(process: string): string {
  return `relay ${process}`;
}

/** Passes API requests to the manager, and its replies back, through the database: nodes need no route to each other. */
export class Relay {
  readonly #options: RelayOptions;
  readonly #reading = new Chore(() => this.#read());
  /** By request: who waits for the first part of its reply. */
  readonly #awaited = new Map<string, (part: Part) => void>();

  constructor(options: RelayOptions) {
    this.#options = options;
  }

  /** Takes what has come for this node. Never rejects. */
  read(): Promise<void> {
    return this.#reading.run();
  }

  async ask(manager: Identity, question: Question): Promise<Answer> {
    const { clock, mail, identity, token } = this.#options;
    const id = randomUUID();
    const coming = new Promise<Part>((resolve) => this.#awaited.set(id, resolve));
    try {
      const note = { id, question, asker: { name: identity.name, token }, replyTo: identity.process };
      const sent = await this.#send(relayAddress(manager.process), manager.publicKey, note);
      const first = await this.#await(manager, () => within(clock, LOOK_EVERY_MS, coming)).catch(
        async (error: unknown) => {
          throw (await mail.withdraw(sent)) ? new NotTaken() : error;
        },
      );
      if (first.status === undefined) throw new NotTaken();
      return { status: first.status, rawHeaders: first.rawHeaders ?? [], body: this.#bodyOf(id, first, manager) };
    } finally {
      this.#awaited.delete(id);
    }
  }

  /** A later part is taken only when the client is ready for it, and the next is written only then. */
  async *#bodyOf(id: string, first: Part, manager: Identity): AsyncGenerator<Uint8Array> {
    const { clock, mail, seal } = this.#options;
    const look = async (): Promise<Part | undefined> => {
      const [taken] = await mail.take('relays', id, 1);
      if (taken) return seal.open<{ part: Part }>(taken.body).content.part;
      await sleep(clock, LOOK_EVERY_MS);
      return undefined;
    };
    for (let part = first; !part.isBroken; part = await this.#await(manager, look)) {
      yield part.bytes;
      if (part.isLast) return;
    }
    throw new Error('the reply was cut short');
  }

  async #await(manager: Identity, look: () => Promise<Part | undefined>): Promise<Part> {
    const { clock, isManager } = this.#options;
    for (let giveUpAt = clock.monotonic() + LONGEST_SILENCE_MS; clock.monotonic() < giveUpAt;) {
      const part = await look();
      if (part) return part;
      if (!isManager(manager.process)) giveUpAt = Math.min(giveUpAt, clock.monotonic() + LAST_WORDS_MS);
    }
    throw new Error('the manager went away before it answered');
  }

  async #read(): Promise<void> {
    const { log, mail, seal, identity } = this.#options;
    try {
      const taken = await mail.take('relays', relayAddress(identity.process), NOTES_AT_ONCE);
      for (const { body } of taken) {
        const { content: note, senderKey: publicKey } = seal.open<Note>(body);
        if ('part' in note) this.#awaited.get(note.id)?.(note.part);
        else
          this.#reply(note, publicKey).catch((error: unknown) =>
            log.debug(`cannot answer a relayed request: ${messageOf(error)}`),
          );
      }
      if (taken.length === NOTES_AT_ONCE) void this.read();
    } catch (error) {
      log.debug(`cannot read relayed requests: ${messageOf(error)}`);
    }
  }

  async #reply({ id, question, asker, replyTo }: Extract<Note, { question: Question }>, key: string): Promise<void> {
    const answer = await this.#options.answer(question, asker);
    const head = { status: answer?.status, rawHeaders: answer?.rawHeaders };
    const chunks: Uint8Array[] = [];
    let [address, size] = [relayAddress(replyTo), 0];
    const send = (ending: Pick<Part, 'isLast' | 'isBroken'>): Promise<number> => {
      const sent = this.#send(address, key, {
        id,
        part: { ...head, ...ending, bytes: Buffer.concat(chunks.splice(0)) },
      });
      [address, size] = [id, 0];
      return sent;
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

  #send(recipient: string, key: string, note: Note): Promise<number> {
    return this.#options.mail.relay({ recipient, body: this.#options.seal.close(note, key) });
  }
}
