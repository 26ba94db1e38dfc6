import type { EventDoc } from '../events/events.js';

const WINDOW_MS = 250;
/** In one window. It is about as many deliveries as a process can send. */
const FAST_FROM = 125;

interface Window {
  number: number;
  runs: number;
  front: Date;
}

/** How fast each source's events start here. A fast lane makes deliveries by itself, at one write less for each event. */
export class OwnRuns {
  readonly #latest = new Map<string, { now: Window; before: Window | undefined }>();

  constructor(private readonly nowMs = () => performance.now()) {}

  note({ source, dueAt }: EventDoc): void {
    const { now } = this.#windowsOf(source);
    now.runs++;
    if (dueAt! > now.front) now.front = dueAt!;
  }

  /** How far the lane has come, if it is fast. Only the events that it has passed over then need routing ahead. */
  frontIfFast(source: string): Date | undefined {
    const { before } = this.#windowsOf(source);
    return before && before.runs >= FAST_FROM ? before.front : undefined;
  }

  #windowsOf(source: string) {
    const number = Math.floor(this.nowMs() / WINDOW_MS);
    const known = this.#latest.get(source);
    if (known?.now.number === number) return known;
    const before = known?.now.number === number - 1 ? known.now : undefined;
    const windows = { now: { number, runs: 0, front: new Date(0) }, before };
    this.#latest.set(source, windows);
    return windows;
  }
}
