import type { Body } from '../../plugin/text.js';
import { unlessBodyGone } from '../../telemetry/operator-error.js';
import type { EventDoc } from '../events.js';
import { headerMap } from '../../requests/headers.js';
import { loadOwnBytes } from '../ingest/load-event.js';
import { readableText } from '../../requests/readable-text.js';
import { ShownRequest } from '../../requests/shown/request.js';
import { withTenantSecrets } from '../../requests/shown/tenant-secrets.js';
import type { Archive } from './archive.js';

const escaped = (text: string) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

/** In any letter case. */
export const anywhere = (text: string) => new RegExp(escaped(text), 'iu');

/** The same, but not as a part of a longer id or address. */
export const asWholeValue = (text: string) =>
  new RegExp(`(?<![\\p{L}\\p{N}_][.@+-]?)${escaped(text)}(?![.@+-]?[\\p{L}\\p{N}_])`, 'iu');

export async function payloadHolds({ store, settings, tenants }: Archive, stored: EventDoc, pattern: RegExp) {
  const doc = await withTenantSecrets(tenants, stored);
  const body = await loadOwnBytes(store, doc).catch(unlessBodyGone);
  const headers = doc.json ? {} : headerMap(doc.headers);
  return body !== undefined && shows({ headers, body }, pattern, () => new ShownRequest(settings, doc));
}

/**
 * In the bytes, or in their text as a handler would read it. It searches what is shown, or a hidden value could be
 * read a character at a time. Hiding costs more than reading, so it comes last.
 */
export function shows({ headers, body }: Body, pattern: RegExp, show: () => ShownRequest): boolean {
  if (!pattern.test(body.toString()) && !pattern.test(readableText({ headers, body }))) return false;
  const request = show();
  const shown = request.bytes(body);
  return (
    pattern.test(shown.toString()) ||
    pattern.test(readableText({ headers, body: shown }, request.hiderOf(body)))
  );
}
