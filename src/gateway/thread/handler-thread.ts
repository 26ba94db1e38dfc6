import { once } from 'node:events';
import { url as debuggerUrl } from 'node:inspector';
import { Worker } from 'node:worker_threads';
import { withDeadline } from '../../db/deadline.js';
import type { Claimed } from '../../handlers/overseer.js';
import { writeLine } from '../../telemetry/output.js';
import { BEAT_EVERY_MS, type Order, type Report, type ThreadData } from './messages.js';
import { claimOfBytes, Pulse } from './pulse.js';

/** Under the 10 s that Docker allows, and over what the thread's own drain takes. */
const STOP_WITHIN_MS = 9000;
const MEASURE_WITHIN_MS = 500;

export interface ThreadPlan extends Omit<ThreadData, 'pulse' | 'startedAt'> {
  entry: URL;
  database: string;
}

/** One thread, as the main thread sees it. It ends itself when a handler is stuck. */
export class HandlerThread {
  /** Rejects with what kept it from starting. */
  readonly ready: Promise<void>;
  /** It takes no more work, so another should. Gives the error, if it crashed. */
  readonly retired: Promise<unknown>;
  /** Gives the claims whose code had to be stopped, each with the cause. */
  readonly ended: Promise<[Claimed, string][]>;
  /** As it last reported them. */
  metrics: object[] = [];
  /** It was blocked, and it could not be told by whom. */
  hidCulprit = false;
  readonly #pulse = new Pulse();
  readonly #worker: Worker;
  readonly #culprits: [Claimed, string][] = [];
  #retire!: (crash?: unknown) => void;
  #stopping: Promise<void> | undefined;

  constructor(
    { entry, database, ...data }: ThreadPlan & Pick<ThreadData, 'startedAt'>,
    private readonly mayBlockMs: number,
    private readonly onPullable: (destination: string) => void,
  ) {
    const workerData: ThreadData = { ...data, pulse: this.#pulse.memory };
    const worker = new Worker(entry, { workerData, env: { ...process.env, MONGODB_URI: database } });
    this.#worker = worker;
    this.retired = new Promise((resolve) => (this.#retire = resolve));
    this.ended = new Promise((resolve) => worker.on('exit', () => resolve(this.#culprits)));
    this.ready = new Promise((resolve, reject) => {
      const crash = (error: unknown) => (reject(error), this.#retire(error));
      worker.on('ready', resolve).on('error', crash);
      worker.on('exit', (code) => crash(new Error(`the handlers' thread exited with code ${code}`)));
    });
    worker.on('message', (report: Report) => this.#hear(report));
  }

  order(order: Order): void {
    this.#worker.postMessage(order);
  }

  /** A thread that is busy gives its last figures. */
  async measure(): Promise<void> {
    this.order({ kind: 'measure' });
    await once(this.#worker, 'measured', { signal: AbortSignal.timeout(MEASURE_WITHIN_MS) }).catch(() => {});
  }

  /** Lets running work finish, for a bounded time. */
  stop(): Promise<void> {
    this.#retire();
    this.order({ kind: 'stop' });
    return (this.#stopping ??= withDeadline(STOP_WITHIN_MS, this.ended).then(
      () => {},
      () => this.#terminate(),
    ));
  }

  #hear(report: Report): void {
    if (report.kind === 'log') writeLine(report.line);
    if (report.kind === 'pullable') this.onPullable(report.destination);
    if (report.kind === 'ready') this.#watch();
    if (report.kind === 'metrics') {
      this.metrics = report.metrics;
      this.#worker.emit('measured');
    }
    if (report.kind === 'stuck') {
      this.#culprits.push([claimOfBytes(report.claim), 'it ignored its timeout, and was stopped']);
      void this.stop();
    }
  }

  /** Counts this thread's own ticks and not time, so that a freeze of the whole process blames no handler. */
  #watch(): void {
    this.#worker.emit('ready');
    let [beats, silentMs] = [this.#pulse.beats, 0];
    const timer = setInterval(() => {
      // A breakpoint looks the same as a loop.
      silentMs = this.#pulse.beats === beats && !debuggerUrl() ? silentMs + BEAT_EVERY_MS : 0;
      beats = this.#pulse.beats;
      if (silentMs < this.mayBlockMs) return;
      clearInterval(timer);
      const [culprit, why] = [
        this.#pulse.culprit(),
        `it blocked its thread for ${silentMs} ms, and was stopped`,
      ];
      if (culprit) this.#culprits.push([culprit, why]);
      this.hidCulprit = !culprit;
      this.#retire(
        culprit
          ? undefined
          : new Error(`a handler, filter or transform blocked the thread for ${silentMs} ms`),
      );
      void this.#terminate();
    }, BEAT_EVERY_MS);
    this.#worker.on('exit', () => clearInterval(timer));
  }

  /** Native code, such as `execSync`, cannot be stopped until it returns, and Node would wait for it at exit. */
  async #terminate(): Promise<void> {
    const die = () => process.kill(process.pid, 'SIGKILL');
    process.on('exit', die);
    const terminated = this.#worker.terminate().then(() => process.off('exit', die));
    await withDeadline(500, terminated).catch(() => {});
  }
}
