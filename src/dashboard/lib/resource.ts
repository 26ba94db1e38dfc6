import { computed, Signal } from '@preact/signals';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { get } from './api.js';
import { Outage, plainly, type ApiError } from './errors.js';
import { searchOf, type Query } from './route.js';
import { withAbsoluteTimes } from './time-range.js';
import type { Me, Page } from './types.js';

/** After an error, `data` is the last that was read. */
export interface Resource<Data> {
  data?: Data;
  error?: ApiError;
}

export const LIVE_MS = 2000;
export const CALM_MS = 5000;

/** A slow query is asked for less often, so that an open tab never keeps the database busy. */
const REST_PER_WORK = 10;
const LONGEST_REST_MS = 30_000;

const PATIENCE_MS = 5000;

const refreshes = new Signal(0);
export function refreshAll(): void {
  refreshes.value++;
}

const outages = new Signal<Outage[]>([]);
/** Why what is in view cannot be kept fresh, while that lasts. */
export const outage = computed(() => outages.value[0]?.message);

interface Pace {
  everyMs?: number;
  followsActions?: boolean;
  longestRestMs?: number;
}

/** Loads again when `key` changes, after any action, and every `everyMs` while the tab is in view. */
export function useLoaded<Data>(
  key: string,
  load: (signal: AbortSignal) => Promise<Data>,
  { everyMs, followsActions = true, longestRestMs = LONGEST_REST_MS }: Pace,
): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { key?: string }>({});
  // Not a reason to start again: a list that is told to hold still must not move once more.
  const pace = useRef(everyMs);
  pace.current = everyMs;
  useLayoutEffect(() => {
    let current = new AbortController();
    let timer: number | undefined;
    const stop = () => (current.abort(), clearTimeout(timer));

    async function run(): Promise<void> {
      stop();
      const { signal } = (current = new AbortController());
      const startedAt = performance.now();
      const outcome: Resource<Data> = await load(signal).then(
        (data) => ({ data }),
        (thrown) => ({ error: plainly(thrown) }),
      );
      if (signal.aborted) return;
      setState((before) => ({ key, data: before.key === key ? before.data : undefined, ...outcome }));
      const mayPass = outcome.error !== undefined && (outcome.error.status ?? 500) >= 500;
      const rest = Math.min((performance.now() - startedAt) * REST_PER_WORK, longestRestMs);
      runAfter(mayPass ? LIVE_MS : Math.max(pace.current ?? 0, rest), mayPass);
    }
    function runAfter(delayMs: number, isRetry: boolean): void {
      const isWanted = () => !document.hidden && (isRetry || pace.current);
      timer = window.setTimeout(() => (isWanted() ? void run() : runAfter(500, isRetry)), delayMs);
    }

    // A subscription also runs at once.
    const unsubscribe = followsActions ? refreshes.subscribe(() => void run()) : void run();
    return () => (stop(), unsubscribe?.());
  }, [key]);

  const resource = state.key === key ? state : {};
  useOutage(resource.error);
  return resource;
}

/** The shell tells of it for as long as it is given. */
export function useOutage(error: ApiError | undefined): void {
  useLayoutEffect(() => {
    if (!(error instanceof Outage)) return undefined;
    outages.value = [...outages.value, error];
    return () => void (outages.value = outages.value.filter((other) => other !== error));
  }, [error]);
}

/** Only this read has a deadline. It costs the gateway nothing, so silence means an outage and not a slow query. */
export function useHeartbeat(): Resource<Me> {
  const load = (signal: AbortSignal) =>
    get<Me>('me', {}, AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]));
  return useLoaded('me', load, { everyMs: LIVE_MS, followsActions: false, longestRestMs: LIVE_MS });
}

/** A dry run. It can be costly, and what the operator is asked to confirm must hold still. */
export function usePreview<Data>(key: string, load: (signal: AbortSignal) => Promise<Data>): Resource<Data> {
  return useLoaded(key, load, { followsActions: false });
}

export function useApi<Data>(path: string, query: Query = {}, everyMs?: number): Resource<Data> {
  const load = (signal: AbortSignal) => get<Data>(path, withAbsoluteTimes(query), signal);
  return useLoaded(path + searchOf(query), load, { everyMs });
}

const PAGE_SIZE = '50';
const MOST_EMPTY_PAGES = 10;

/** A search for something rare gives empty pages on its way; this goes on past them, for a while. */
export function usePage<Item>(path: string, query: Query, everyMs?: number): Resource<Page<Item>> {
  async function load(signal: AbortSignal) {
    let { cursor } = query;
    for (let asked = 1; ; asked++) {
      const page = await get<Page<Item>>(
        path,
        { limit: PAGE_SIZE, ...withAbsoluteTimes(query), cursor },
        signal,
      );
      if (page.items.length > 0 || !page.nextCursor || asked === MOST_EMPTY_PAGES) return page;
      cursor = page.nextCursor;
    }
  }
  return useLoaded(path + searchOf(query), load, { everyMs });
}
