import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { isHangUp, openRequest, type OutgoingRequest, type Pool } from './open.js';

const LONGEST_RETRY_AFTER_MS = 86_400_000;

/** The first status that is not a 1xx, in a reply's raw text. */
const FINAL_STATUS = /^HTTP\/1\.[01] ([2-5]\d\d)\s/m;
const STATUS_WITHIN_BYTES = 16 * 1024;

/** Beyond twice `maxBytes`, which leaves room for the framing of small chunks. */
const HEAD_BYTES = 64 * 1024;

/** As much of a reply as came. */
export interface Reply {
  status: number | undefined;
  headers: IncomingHttpHeaders;
  /** Longer than `maxBytes` where reading stopped there. */
  body: Buffer;
  /** Why the reply did not come, or did not end. For an abort, the signal's reason. */
  error?: unknown;
  timedOut?: boolean;
}

interface Exchange extends OutgoingRequest {
  /** In milliseconds, from connecting to the end of the reply. */
  timeout: number;
  maxBytes: number;
}

export const isSuccess = (status = 0) => status >= 200 && status < 300;

/** Sends a request and reads its reply. A failure of the network is in the result, and is no rejection. */
export async function send(url: URL, exchange: Exchange, pool?: Pool): Promise<Reply> {
  const { timeout, maxBytes, signal: stop } = exchange;
  stop?.throwIfAborted();
  // Not `AbortSignal.any`: in Node 20 it leaves something behind on a long-lived signal for each call.
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new Error(`timed out after ${timeout} ms`)), timeout);
  const abort = () => limit.abort(stop!.reason);
  stop?.addEventListener('abort', abort);
  const limited = { ...exchange, signal: limit.signal };
  try {
    const request = openRequest(url, limited, pool);
    let reply = await readReply(request, limit.signal, maxBytes);
    // The other side can close an idle connection just as it is used, which is no failure of its own.
    const wasStale = request.reusedSocket && !reply.status && isHangUp(reply.error as Error | undefined);
    if (wasStale && !limit.signal.aborted)
      reply = await readReply(openRequest(url, limited), limit.signal, maxBytes);
    return { timedOut: limit.signal.aborted && !stop?.aborted, ...reply };
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener('abort', abort);
  }
}

function readReply(request: ClientRequest, signal: AbortSignal, maxBytes: number): Promise<Reply> {
  const seenStatus = watchForStatus(request);
  const chunks: Buffer[] = [];
  let response: IncomingMessage | undefined;

  return new Promise((resolve) => {
    let settled = false;
    const settle = (error?: unknown) => {
      if (settled) return;
      settled = true;
      signal.removeEventListener('abort', abort);
      request.socket?.off('data', countBytes);
      if (!response?.complete || !request.writableFinished) request.destroy();
      const status = response?.statusCode ?? seenStatus();
      resolve({ status, headers: response?.headers ?? {}, body: Buffer.concat(chunks), error });
    };
    const abort = () => settle(signal.reason);
    // Node reads interim replies and empty lines for ever, and they could keep this process busy until the timeout.
    let bytesLeft = HEAD_BYTES + 2 * maxBytes;
    const countBytes = ({ length }: Buffer) => {
      if ((bytesLeft -= length) >= 0 || response?.isPaused()) return;
      settle(Object.assign(new Error('the reply was mostly filler'), { code: 'HPE_FILLER' }));
    };
    request.once('socket', (socket) => socket.on('data', countBytes));
    // A server can say 200 first and read the body afterwards, so it must still get all of it.
    const settleOnceSent = () => {
      if (request.writableFinished || request.destroyed || !isSuccess(response!.statusCode)) settle();
      else request.once('finish', settle).once('close', settle);
    };

    signal.addEventListener('abort', abort);
    // Bytes that follow a whole reply take nothing from it.
    request.on('error', (error) => response?.complete || settle(error));
    request.on('upgrade', (_response, socket) => {
      socket.destroy();
      settle(new Error('the server asked to switch protocols'));
    });
    request.on('response', (incoming) => {
      response = incoming;
      let bytes = 0;
      incoming.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        if ((bytes += chunk.length) <= maxBytes) return;
        incoming.pause();
        settleOnceSent();
      });
      incoming.on('end', settleOnceSent).on('error', () => settle(new Error('the reply was cut off')));
    });
  });
}

/** Node gives no status unless it can also read every header. */
function watchForStatus(request: ClientRequest): () => number | undefined {
  let head = '';
  request.once('socket', (socket) => {
    const watch = (chunk: Buffer) => (head += chunk.toString('latin1', 0, STATUS_WITHIN_BYTES - head.length));
    socket.prependListener('data', watch);
    request.once('response', () => socket.off('data', watch));
  });
  return () => (head.startsWith('HTTP/') && Number(FINAL_STATUS.exec(head)?.[1])) || undefined;
}

/** Reads `Retry-After`, which is seconds or a date. 0 where it is absent, past or unreadable. */
export function retryAfterMs(header = '', now = Date.now()): number {
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - now : Number(header) * 1000;
  return ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : 0;
}
