// Node's own decoder reads Windows-1252 as Latin-1 in some releases.
import { TextDecoder } from '@exodus/bytes/encoding.js';
import { MIMEType } from 'node:util';
import { MalformedError } from './errors.js';
import type { HeaderMap, WebhookRequest } from './request.js';

export type Body = Pick<WebhookRequest, 'headers' | 'body'>;

/** Of a repeated header the first counts, as in Node. */
const FIRST_VALUE = /^(?:[^,"]|"[^"]*")+/;

/** A request's type is asked for several times, and most requests have the same one. */
let last: { header?: string | undefined; type?: MIMEType | undefined } = {};

/** `undefined` if the sender declared none that can be read. */
export function contentTypeOf({ 'content-type': header }: HeaderMap): MIMEType | undefined {
  if (header !== last.header) last = { header, type: parseContentType(header) };
  return last.type;
}

function parseContentType(header = ''): MIMEType | undefined {
  const declared = FIRST_VALUE.exec(header)?.[0];
  try {
    return declared ? new MIMEType(declared) : undefined;
  } catch {
    return undefined;
  }
}

export function charsetOf(headers: HeaderMap): string | undefined {
  return contentTypeOf(headers)?.params.get('charset')?.replaceAll("'", '') || undefined;
}

export function decoderFor(charset = 'UTF-8', options?: { fatal?: boolean; ignoreBOM?: boolean }) {
  try {
    return new TextDecoder(charset, options);
  } catch {
    throw new MalformedError(`the charset "${charset}" is not known`);
  }
}

const utf8 = decoderFor('UTF-8', { fatal: true });

/** The body in its declared charset, or UTF-8, without a byte order mark. `stream` allows a cut last character. */
export function textBody({ headers, body }: Body, options?: { stream: boolean }): string {
  const charset = charsetOf(headers);
  // A stream's decoder keeps the cut character, so it cannot be shared.
  const isUsual = !options?.stream && (charset ?? 'utf-8').toLowerCase() === 'utf-8';
  const decoder = isUsual ? utf8 : decoderFor(charset, { fatal: true });
  try {
    return decoder.decode(body, options);
  } catch {
    throw new MalformedError(
      `the body is not ${charset ?? 'UTF-8'} text: Content-Type must name the charset that it is in`,
    );
  }
}
