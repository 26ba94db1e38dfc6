import type { DestinationSettings } from '../../config/destination.js';
import type { AddressGuard } from '../../outgoing/guard/guard.js';
import { Pool } from '../../outgoing/open.js';
import { send } from '../../outgoing/send.js';
import type { Message } from './message.js';
import { shownReply, type Echoable } from './shown-reply.js';

const REPLY_BYTES_KEPT = 2048;

/** A reply up to this size is read to its end, so that its connection can be used again. */
const REPLY_BYTES_READ = 64 * 1024;

/** How one request went. It has a `status` or a `fault`: once a status has come, nothing after it counts. */
export interface Answer {
  status?: number | undefined;
  retryAfter?: string | undefined;
  reply?: string | undefined;
  fault?: { kind: 'error' | 'timeout' | 'interrupted'; error: unknown } | undefined;
}

type Target = Echoable & Pick<DestinationSettings, 'timeout' | 'concurrency'>;

/** A destination's URL and its open connections. */
export class Endpoint {
  constructor(
    private readonly destination: Target,
    private readonly pool = new Pool(destination.concurrency),
    private readonly guard?: AddressGuard,
  ) {}

  /** Follows no redirect. A failure of the network is a `fault`, not a rejection. */
  async post(message: Message, stop: AbortSignal): Promise<Answer> {
    const { url, timeout, authorization } = this.destination;
    const headers = authorization ? { ...message.headers, authorization } : message.headers;
    const request = {
      method: 'POST',
      headers,
      body: message.body,
      maxBytes: REPLY_BYTES_READ,
      timeout,
      signal: stop,
      guard: this.guard,
    };
    const reply = await send(url!, request, this.pool);

    const { status, body, error, timedOut } = reply;
    if (status)
      return { status, retryAfter: reply.headers['retry-after'], reply: excerpt(this.destination, body) };
    return { fault: { kind: timedOut ? 'timeout' : stop.aborted ? 'interrupted' : 'error', error } };
  }

  close(): void {
    this.pool.close();
  }
}

/** Scrubbed before it is cut, since half a secret would not be recognised. */
function excerpt(destination: Target, body: Buffer): string | undefined {
  if (body.length === 0) return undefined;
  const text = shownReply(destination, body.toString('utf8', 0, 2 * REPLY_BYTES_KEPT));
  // Streaming leaves out a character that the cut divides.
  return new TextDecoder().decode(Buffer.from(text).subarray(0, REPLY_BYTES_KEPT), { stream: true });
}
