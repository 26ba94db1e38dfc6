import type { HeaderMap } from '../plugin/request.js';

/** Names and values in turn, as received. */
export type HeaderPairs = string[];

/** One header, as `headerMap` gives it. `name` is in lower case. */
export function headerIn(pairs: HeaderPairs, name: string): string | undefined {
  let value: string | undefined;
  for (let at = 0; at < pairs.length; at += 2) {
    if (pairs[at]!.length !== name.length || pairs[at]!.toLowerCase() !== name) continue;
    value = value === undefined ? pairs[at + 1] : `${value}, ${pairs[at + 1]}`;
  }
  return value;
}

export function headerMap(pairs: HeaderPairs): HeaderMap {
  const headers = new Map<string, string>();
  for (let at = 0; at < pairs.length; at += 2) {
    const name = pairs[at]!.toLowerCase();
    const earlier = headers.get(name);
    headers.set(name, earlier === undefined ? pairs[at + 1]! : `${earlier}, ${pairs[at + 1]}`);
  }
  return Object.fromEntries(headers);
}
