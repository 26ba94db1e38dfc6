import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readableText } from '../../src/requests/readable-text.js';

const read = (text, hide) => readableText({ headers: {}, body: Buffer.from(text) }, hide);
const base64 = (text) => Buffer.from(text).toString('base64');
const asAscii = (json) =>
  json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const asJson = (value) => asAscii(JSON.stringify({ value }));
const asXml = (text) =>
  `<customer>${text.replace(/[^\w ]/gu, (mark) => `&#${mark.codePointAt(0)};`)}</customer>`;

test('text is found however it is wrapped', () => {
  const wrappings = [
    asJson,
    asXml,
    (text) => asJson(asJson(text)),
    (text) => asJson(base64(asJson(text))),
    (text) => asJson(base64(asXml(text)).replace(/.{60}/g, '$&\n')),
    (text) => asJson(`head.${Buffer.from(asJson(base64(asJson(text)))).toString('base64url')}.tail`),
  ];
  const name = fc.string({
    unit: fc.constantFrom(...'ab Zoë&"<\\n/@'.split(''), '😀'),
    minLength: 1,
    maxLength: 80,
  });
  const isFound = (text, wrap) => read(wrap(text)).includes(text);
  fc.assert(fc.property(name, fc.constantFrom(...wrappings), isFound), { seed: 1, numRuns: 500 });
  expect(read('<a>Smith &amp; Sons, Zo&#xEB;</a>')).toContain('Smith & Sons, Zoë');
});

test('ids and files add nothing, and nothing is decoded from what is hidden', () => {
  const plain = asJson(['7f3c9a1e5b2d48c6a0e1f2b3c4d5e6f7', base64(Buffer.alloc(64, 0xf0))]);
  expect(read(plain)).toBe(plain);

  const credential = base64('operator:a-password');
  const hide = (text) => text.replaceAll(credential, '[hidden]');
  expect(read(asJson(credential))).toContain('a-password');
  expect(read(asJson(base64(asJson(credential))), hide)).not.toContain('a-password');
});

test('encoded text is read in the first 5 MiB alone, and plain text to the end', () => {
  const filler = ' '.repeat(5 * 2 ** 20);
  const text = read(asJson([base64('ada@example.com'), filler, base64('bob@example.com'), 'Zoë']));
  const names = ['ada@', 'bob@', 'Zoë'];
  expect(names.filter((name) => text.includes(name))).toEqual(['ada@', 'Zoë']);
});
