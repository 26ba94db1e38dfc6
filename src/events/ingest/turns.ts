export interface Turn {
  /** Resolves when every earlier turn that shares a key has ended. */
  ready: Promise<unknown>;
  end(): void;
}

/** Keeps work that runs side by side in the order in which it began, wherever it shares a key. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  get areOver(): boolean {
    return this.#last.size === 0;
  }

  take(keys: string[]): Turn {
    const ready = Promise.all(new Set(keys.flatMap((key) => this.#last.get(key) ?? [])));
    let end!: () => void;
    const over = Promise.all([ready, new Promise<void>((resolve) => (end = resolve))]).then(() => {
      for (const key of keys) if (this.#last.get(key) === over) this.#last.delete(key);
      return undefined;
    });
    for (const key of keys) this.#last.set(key, over);
    return { ready, end };
  }
}
