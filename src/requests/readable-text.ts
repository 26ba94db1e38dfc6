import { formBody, isForm } from '../plugin/parse.js';
import { textBody, type Body } from '../plugin/text.js';

const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const XML_ESCAPE = /&(?:(amp|lt|gt|quot|apos)|#(\d{1,6}|x[\da-f]{1,5}));/gi;
const XML_NAMES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** A thousand escapes at most, since one `replace` holds all of its matches at once. */
const JSON_STRETCH = /(?:[^\\]*\\.){1,1000}[\da-fA-F]{0,4}|[^]+/g;
const XML_STRETCH = /(?:[^&]*&){1,1000}[^&]*|[^]+/g;

/** In either alphabet, and perhaps in lines. Its first 12 bytes tell text from an id or a file. */
const BASE64 = /([\w+/-]{16})[\w+/\r\n-]*/g;
const TEXT_START = /^[\t\n\r -~\u00a0-\ufffc]+\ufffd?$/;

/** The App Store signs tokens that hold tokens. */
const BASE64_DEPTH = 2;

/** As much as a source takes by default. Each layer is another copy, and a small refused body can inflate to 50 MiB. */
const LAYERED_CHARACTERS = 5 * 2 ** 20;

type Hide = (text: string) => string;

/**
 * An inflated body's text, and then the text that is encoded within it, for searching. It builds no tree. Empty if it
 * is not text. `hide` sees each layer before the next is read from it.
 */
export function readableText(request: Body, hide: Hide = (text) => text): string {
  try {
    const text = isForm(request) ? fieldLines(request) : textBody(request, { stream: true });
    return layersOf(text, hide, BASE64_DEPTH);
  } catch {
    return '';
  }
}

function layersOf(text: string, hide: Hide, depth: number): string {
  const outer = hide(withoutJsonEscapes(text));
  const start = outer.slice(0, LAYERED_CHARACTERS);
  // Both are kept: a string can hold JSON or XML, and as well mean `C:\new` or `&amp;` as it stands.
  const inner = hide(withoutXmlEscapes(withoutJsonEscapes(start)));
  const encoded = depth > 0 ? textInBase64(inner) : '';
  const layers = [outer, inner !== start && inner, encoded && layersOf(encoded, hide, depth - 1)];
  return layers.filter(Boolean).join('\n');
}

function withoutJsonEscapes(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(JSON_STRETCH, (stretch) =>
    stretch.replace(JSON_ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string),
  );
}

function withoutXmlEscapes(text: string): string {
  if (!text.includes('&')) return text;
  const read = (_escape: string, name?: string, code?: string) =>
    name ? XML_NAMES[name.toLowerCase()]! : String.fromCodePoint(Number(`0${code}`));
  return text.replace(XML_STRETCH, (stretch) => stretch.replace(XML_ESCAPE, read));
}

function textInBase64(text: string): string {
  const decode = (base64: string) => Buffer.from(base64, 'base64').toString();
  let found = '';
  for (const [run, start] of text.matchAll(BASE64))
    if (TEXT_START.test(decode(start!))) found += `${decode(run)}\n`;
  return found;
}

/** A form as `name=value`, a line for each value. */
function fieldLines(request: Body): string {
  return Object.entries(formBody(request))
    .flatMap(([name, values = []]) => [values].flat().map((value) => `${name}=${value}`))
    .join('\n');
}
