/** Work that is never under way twice. A call that comes meanwhile has it done once more. */
export class Chore {
  readonly #work: () => Promise<void>;
  #running: Promise<void> | undefined;
  #isWanted = false;

  /** `work` must not reject. */
  constructor(work: () => Promise<void>) {
    this.#work = work;
  }

  /** Resolves once a round that began after this call is over. */
  run(): Promise<void> {
    this.#isWanted = true;
    return (this.#running ??= this.#repeat());
  }

  async #repeat(): Promise<void> {
    // Lets the caller finish its turn, so that what it adds goes together.
    await Promise.resolve();
    while (this.#isWanted) {
      this.#isWanted = false;
      await this.#work();
    }
    this.#running = undefined;
  }
}
