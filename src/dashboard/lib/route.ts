import { signal } from '@preact/signals';

export type Query = Record<string, string | undefined>;

/** `#/events/<id>?state=failed`. It is all in the fragment, so the server needs one page, at any prefix. */
export interface Route {
  page: string;
  id?: string;
  query: Query;
  /** Names that the URL has more than once. */
  repeated: string[];
}

function readRoute(): Route {
  const [, page = '', id, search] = /^#\/?([^/?]*)(?:\/(\w[\w.-]*))?[^?]*(\?.*)?$/.exec(location.hash) ?? [];
  const given = [...new URLSearchParams(search)].filter(([, value]) => value);
  const repeated = given.map(([name]) => name).filter((name, at, names) => names.indexOf(name) !== at);
  return { page, id, query: Object.fromEntries(given), repeated };
}

export const route = signal(readRoute());

/** `takeCredential` first removes what a link that signs in has put in the fragment. */
export function followRoute(takeCredential: () => void): void {
  function follow(): void {
    takeCredential();
    route.value = readRoute();
  }
  follow();
  addEventListener('hashchange', follow);
}

export function searchOf(query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `?${String(new URLSearchParams(given))}` : '';
}

export const href = (path: string, query: Query = {}) => `#/${path}${searchOf(query)}`;

export function go(target: string): void {
  location.hash = target;
  // At once, so that a second change builds on this one.
  route.value = readRoute();
}

/** This page's first screenful, with other filters. */
export function filteredBy(changes: Query): string {
  const { page, query } = route.value;
  return href(page, { ...query, cursor: undefined, ...changes });
}

/** This list, with an item open beside it or with none. */
export function opened(id?: string): string {
  const { page, query } = route.value;
  return href(id ? `${page}/${id}` : page, query);
}

export const pick = (query: Query, names: readonly string[]): Query =>
  Object.fromEntries(names.flatMap((name) => (query[name] ? [[name, query[name]]] : [])));

/** Whether a filter that joins values by commas, or is not set, lets `value` through. */
export const admits = (filter: string | undefined, value: string) =>
  filter?.split(',').includes(value) ?? true;
