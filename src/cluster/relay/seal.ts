import { createCipheriv, createDecipheriv, createECDH, createHash, randomBytes } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { LRUCache } from 'lru-cache';

const [CURVE, CIPHER] = ['prime256v1', 'aes-256-gcm'] as const;
const [KEY_BYTES, NONCE_BYTES, TAG_BYTES] = [65, 12, 16];

/** Requests hold tokens and cookies, which must reach neither the database's disk nor its log. Each process has a key of its own. */
export class Seal {
  readonly publicKey: string;
  readonly #own = createECDH(CURVE);
  readonly #shared = new LRUCache<string, Buffer>({
    max: 1000,
    memoMethod: (key) => createHash('sha256').update(this.#own.computeSecret(key, 'base64')).digest(),
  });

  constructor() {
    this.publicKey = this.#own.generateKeys('base64');
  }

  close(content: object, recipientKey: string): Uint8Array {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#shared.memo(recipientKey), nonce);
    const secret = [cipher.update(serialize(content)), cipher.final()];
    return Buffer.concat([this.#own.getPublicKey(), nonce, cipher.getAuthTag(), ...secret]);
  }

  /** `body` is what {@link close} made of a `Content`. Throws unless it is for this process. */
  open<Content>(body: Uint8Array & { readonly of?: Content }): { content: Content; senderKey: string } {
    const [tagAt, secretAt] = [KEY_BYTES + NONCE_BYTES, KEY_BYTES + NONCE_BYTES + TAG_BYTES];
    const senderKey = Buffer.from(body.subarray(0, KEY_BYTES)).toString('base64');
    const decipher = createDecipheriv(CIPHER, this.#shared.memo(senderKey), body.subarray(KEY_BYTES, tagAt));
    decipher.setAuthTag(body.subarray(tagAt, secretAt));
    const plain = Buffer.concat([decipher.update(body.subarray(secretAt)), decipher.final()]);
    // oxlint-disable-next-line typescript/no-unsafe-assignment -- the contract above
    return { senderKey, content: deserialize(plain) };
  }
}
