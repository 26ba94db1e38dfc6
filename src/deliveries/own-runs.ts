import type { EventDoc } from '../events/events.js';

/** Longer than the gap between a busy lane's claims, in which it starts nothing. */
const WINDOW_MS = 1000;
/** In one window. On a small machine, routing ahead of such a lane takes the CPU that sending needs. */
const FAST_FROM = 250;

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
    const { now, before } = this.#windowsOf(source);
    return [before, now].find((window) => window && window.runs >= FAST_FROM)?.front;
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
