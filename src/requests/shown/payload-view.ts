import { createScanner } from 'jsonc-parser';
import { boundaryOf } from '../../plugin/multipart.js';
import { formBody, isForm, looksLikeJson } from '../../plugin/parse.js';
import type { HeaderMap } from '../../plugin/request.js';
import { textBody, type Body } from '../../plugin/text.js';
import { ShownRequest } from './request.js';

const SHOWN_BYTES = 128 * 1024;
const SHOWN_BINARY_BYTES = 2048;
const LONGEST_TEXT = 4 * SHOWN_BYTES;

/** Read past what is shown, since half a secret would not be recognised. */
const MARGIN_BYTES = 32 * 1024;

/** Lays out only the start, and builds no tree, so that a large body costs little more than a small one. */
export function viewOf(bytes: Buffer, headers: HeaderMap, request: ShownRequest) {
  const size = bytes.length;
  const hide = request.hiderOf(bytes);
  const shown = Buffer.from(hide(bytes.toString('latin1', 0, SHOWN_BYTES + MARGIN_BYTES)), 'latin1');
  const cut = Math.min(shown.length - (size > SHOWN_BYTES + MARGIN_BYTES ? MARGIN_BYTES : 0), SHOWN_BYTES);
  const end = Math.max(cut, 0);
  const isCut = end < shown.length;
  const start = { headers, body: shown.subarray(0, end) };
  const form = formText(start, isCut, hide);
  let text: string;
  try {
    text = hide(form ?? textBody(start, { stream: isCut }));
  } catch {
    const hex = shown.toString('hex', 0, SHOWN_BINARY_BYTES).replace(/.{64}/g, '$&\n');
    return { format: 'binary' as const, text: hex, size, truncated: size > SHOWN_BINARY_BYTES };
  }
  const format = form !== undefined ? 'form' : isJson(text, isCut) ? 'json' : 'text';
  if (format === 'json') text = indentJson(text);
  const truncated = isCut || size > SHOWN_BYTES || text.length > LONGEST_TEXT;
  const original = truncated ? undefined : originalText(start, hide);
  return { format, text: text.slice(0, LONGEST_TEXT), original, size, truncated } as const;
}

type Hide = (text: string) => string;

/** `undefined` for a form with a file that is not text. */
function originalText(request: Body, hide: Hide): string | undefined {
  try {
    return hide(textBody(request));
  } catch {
    return undefined;
  }
}

const NAME_TO_QUOTE = /^"|[=\p{Cc}\u2028\u2029]/u;
const VALUE_TO_QUOTE = /^"|[\p{Cc}\u2028\u2029]/u;

/** So that a line break cannot pass for the start of another field. */
function quotedIf(needed: RegExp, text: string): string {
  if (!needed.test(text)) return text;
  const escape = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\u0085\u2028\u2029]/g, escape);
}

/** A line for each value. `undefined` unless it can be read as a form. */
function formText({ headers, body }: Body, isCut: boolean, hide: Hide): string | undefined {
  if (!isForm({ headers, body })) return undefined;
  const line = (name: string, value: string) =>
    `${quotedIf(NAME_TO_QUOTE, hide(name))}=${quotedIf(VALUE_TO_QUOTE, hide(value))}`;
  const boundary = isCut && boundaryOf(headers);
  const closed = boundary ? Buffer.concat([body, Buffer.from(`\r\n--${boundary}--`)]) : body;
  try {
    return Object.entries(formBody({ headers, body: closed }))
      .flatMap(([name, values = []]) => [values].flat().map((value) => line(name, value)))
      .join('\n');
  } catch {
    return undefined;
  }
}

function* tokensOf(text: string): Generator<string> {
  const scanner = createScanner(text);
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    yield text.slice(scanner.getTokenOffset(), scanner.getPosition());
  }
}

const JSON_TOKEN = /^(?:["[\]{},:]|(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)?$)/;

/** `[INFO] started` begins as JSON does. The last token of a text that was cut may be half of one. */
function isJson(text: string, isCut: boolean): boolean {
  if (!looksLikeJson(text)) return false;
  const all = [...tokensOf(text)];
  if (isCut) all.pop();
  const tokens = all.map((token) => token.trim()).filter(Boolean);
  // `[2027-01-01]` and `[12:30]` are made of JSON's tokens, in an order that it does not allow.
  const isWord = (token = ',') => !/^[[\]{},:]$/.test(token);
  const mayFollow = (token: string, previous = '[') =>
    token === ':' ? previous.startsWith('"') : !(isWord(token) && isWord(previous));
  let depth = 0;
  // `[200] "GET /"` goes on outside its brackets.
  function isWithin(token: string): boolean {
    if (/^[[{]$/.test(token)) return ++depth > 0;
    return (/^[\]}]$/.test(token) ? depth-- : depth) > 0;
  }
  return (
    tokens.length > 0 &&
    tokens.every((token, at) => JSON_TOKEN.test(token) && mayFollow(token, tokens[at - 1]) && isWithin(token))
  );
}

/**
 * Changes only the white space between tokens, so it also takes JSON that is cut short or invalid. The library's
 * `format` cannot stop at a length, and its indentation grows with the square of a reject's depth.
 */
export function indentJson(json: string): string {
  let [text, previous, gap, depth] = ['', '', '', 0];
  for (const token of tokensOf(json)) {
    if (text.length > LONGEST_TEXT) break;
    if (!token.trim()) {
      gap += token;
      continue;
    }
    const [isFirst, isClosing] = [/^[[{]$/.test(previous), /^[\]}]$/.test(token)];
    if (isClosing) depth = Math.max(depth - 1, 0);
    const isNextValue = depth === 0 && text !== '' && looksLikeJson(token);
    if (isFirst !== isClosing || previous === ',' || isNextValue) text += `\n${'  '.repeat(depth)}`;
    else if (previous === ':') text += ' ';
    else if (!isClosing && !/^[,:]$/.test(token) && text) text += gap;
    text += token;
    if (/^[[{]$/.test(token)) depth++;
    [previous, gap] = [token, ''];
  }
  return text;
}
