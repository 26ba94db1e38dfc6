import { promisify } from 'node:util';
import { gunzip, gunzipSync } from 'node:zlib';
import type { HeaderMap } from '../plugin/request.js';
import { headerIn, type HeaderPairs } from './headers.js';

const gunzipAsync = promisify(gunzip);
const MAX_WAITING = 512;

/** A body that stays this small costs too little to wait in a line that junk can fill. */
const SMALL_BYTES = 256 * 1024;

type Inflated = Buffer | 'too_large' | 'corrupt';

interface Job {
  run(): Promise<void>;
  refuse(): void;
}

/** Each sender has a line, and the lines take turns. */
const lines = new Map<string, Job[]>();
let isWorking = false;
let waiting = 0;

export function encodingOf(headers: HeaderMap): 'identity' | 'gzip' | 'unsupported' {
  const encoding = headers['content-encoding']?.trim().toLowerCase();
  // Some senders put the charset here.
  if (!encoding || encoding === 'identity' || encoding === 'utf-8') return 'identity';
  return encoding === 'gzip' || encoding === 'x-gzip' ? 'gzip' : 'unsupported';
}

export const wasZipped = (pairs: HeaderPairs) =>
  encodingOf({ 'content-encoding': headerIn(pairs, 'content-encoding') }) === 'gzip';

/** Large results one at a time, because a few small bodies can each grow to the cap before they are verified. */
export async function inflate(body: Buffer, maxBytes: number, sender = ''): Promise<Inflated> {
  const small = inflateSmall(body, Math.min(maxBytes, SMALL_BYTES));
  if (small) return small;
  return new Promise((resolve, reject) => {
    if (!lines.has(sender)) lines.set(sender, []);
    lines.get(sender)!.push({
      run: () => inflateLarge(body, maxBytes).then(resolve),
      refuse: () => reject(new Error('too many compressed bodies are waiting')),
    });
    if (++waiting > MAX_WAITING) shortenLongestLine();
    if (!isWorking) void work();
  });
}

function shortenLongestLine(): void {
  const [sender, line] = [...lines].reduce((a, b) => (b[1].length > a[1].length ? b : a));
  line.pop()!.refuse();
  if (line.length === 0) lines.delete(sender);
  waiting--;
}

async function work(): Promise<void> {
  isWorking = true;
  for (const [sender, line] of lines) {
    const job = line.shift()!;
    lines.delete(sender);
    if (line.length > 0) lines.set(sender, line);
    waiting--;
    await job.run();
  }
  isWorking = false;
}

function inflateLarge(body: Buffer, maxOutputLength: number): Promise<Inflated> {
  return gunzipAsync(body, { maxOutputLength, chunkSize: 64 * 1024 }).catch((error: NodeJS.ErrnoException) =>
    error.code === 'ERR_BUFFER_TOO_LARGE' ? 'too_large' : 'corrupt',
  );
}

function inflateSmall(body: Buffer, maxOutputLength: number): Buffer | undefined {
  try {
    return body.length <= SMALL_BYTES ? gunzipSync(body, { maxOutputLength }) : undefined;
  } catch {
    return undefined;
  }
}
