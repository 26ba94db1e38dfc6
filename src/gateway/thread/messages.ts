/** To the handlers' thread. */
export type Order =
  | { kind: 'wake'; events: string[]; deliveries: string[] }
  | { kind: 'refresh' }
  | { kind: 'measure' }
  | { kind: 'stop' };

/** From it. */
export type Report =
  | { kind: 'ready' }
  | { kind: 'log'; line: string }
  | { kind: 'metrics'; metrics: object[] }
  | { kind: 'pullable'; destination: string }
  | { kind: 'stuck'; claim: Uint8Array };

export interface ThreadData {
  configPath: string;
  readable: boolean | undefined;
  pulse: SharedArrayBuffer;
  /** When the process joined the roster of workers. A thread that replaces another is no later worker. */
  startedAt: Date;
  /** An earlier thread was blocked, and it could not be told by whom. */
  seeksCulprit?: boolean;
}

export const BEAT_EVERY_MS = 250;
