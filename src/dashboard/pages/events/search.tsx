import type { ComponentChildren } from 'preact';
import { counted, formatSecond, inWords } from '../../lib/format.js';
import { useReading, type Reading } from '../../lib/reading.js';
import { CALM_MS, useApi, usePage } from '../../lib/resource.js';
import { href, opened, pick, type Query } from '../../lib/route.js';
import type { EventItem, FoundEvent, Lookup, Page, RejectItem } from '../../lib/types.js';
import { Button } from '../../ui/buttons.js';
import { Section } from '../../ui/layout.js';
import { selectionActions } from '../../ui/queue-dialogs.js';
import { SOURCE_COLUMN } from '../../ui/scope.js';
import { Problem } from '../../ui/states.js';
import { List, Table, type Column } from '../../ui/table.js';
import { Time } from '../../ui/text.js';
import { EVENT_COLUMNS } from './columns.js';

/** The rows whose state is kept fresh. Their ids must fit in a URL. */
const MOST_WATCHED = 100;

const MOST_LOOKED_UP = 100;

const THERE_MAY_BE_MORE = 'There may be older ones. To see them, narrow the search by source or time.';

const MATCHES: Record<FoundEvent['matchedBy'], string> = {
  id: 'Id',
  externalId: 'External id',
  resource: 'Resource',
  account: 'Account',
  mentions: 'Mention',
  value: 'In payload',
  text: 'Part of a value',
};

const FOUND_COLUMNS: Column<FoundEvent>[] = [
  ...EVENT_COLUMNS.slice(0, -1),
  { title: 'Match', look: 'name', cell: ({ matchedBy }) => MATCHES[matchedBy] },
  ...EVENT_COLUMNS.slice(-1),
];

const REJECT_COLUMNS: Column<RejectItem>[] = [
  { title: 'Reason', look: 'lead', cell: ({ reason }) => inWords(reason) },
  SOURCE_COLUMN,
  { title: 'Received', look: 'time', cell: ({ receivedAt }) => <Time at={receivedAt} /> },
];

/** What the search box finds: at once by the indexes, and then by reading. Give it a `key` for each search. */
export function SearchResults({ text, filters }: { text: string; filters: Query }) {
  const exact = useApi<Lookup>('find', { ...filters, text });
  const reading = useReading<FoundEvent>('find/payloads', { ...filters, text });
  const refused = usePage<RejectItem>('rejects', {
    ...pick(filters, ['source', 'tenant', 'since', 'until']),
    contains: text,
  });
  const events = exact.data?.events ?? [];
  const known = new Set(events.map(({ id }) => id));
  const found = [...events, ...reading.items.filter(({ id }) => !known.has(id))].sort(
    (a, b) => a.rank - b.rank,
  );
  const rejects = refused.data?.items ?? [];
  return (
    <>
      <Results found={found} columns={FOUND_COLUMNS} reading={reading} problem={exact.error?.message}>
        <OtherRecords {...exact.data} />
      </Results>
      {(rejects.length > 0 || refused.data?.nextCursor) && (
        <Section card title="Refused requests that hold it">
          {refused.data?.nextCursor && <p class="muted">{THERE_MAY_BE_MORE}</p>}
          <Table
            label="Refused requests"
            items={rejects}
            columns={REJECT_COLUMNS}
            idOf={({ id }) => id}
            linkOf={({ id }) => href(`rejects/${id}`)}
          />
        </Section>
      )}
    </>
  );
}

/** What the search box finds for a token that may not search payloads. */
export function FoundById({ text, filters }: { text: string; filters: Query }) {
  const { data, error } = useApi<Lookup>('find', { ...filters, text, limit: String(MOST_LOOKED_UP) });
  return (
    <>
      <div class="filter-row">
        <span class="muted">
          Searched by id and resource. A search in payloads needs the scope <code>payloads</code>.{' '}
          {data?.events.length === MOST_LOOKED_UP && THERE_MAY_BE_MORE}
        </span>
        <OtherRecords {...data} />
      </div>
      <List<FoundEvent>
        label="Events"
        page={{ data: data && { items: data.events, nextCursor: null }, error }}
        columns={FOUND_COLUMNS}
        actions={selectionActions('events')}
        linkOf={(event) => opened(event.id)}
        empty={null}
      />
    </>
  );
}

function OtherRecords({ deliveryId, rejectId }: Partial<Lookup>) {
  return (
    <>
      {deliveryId && <a href={href(`deliveries/${deliveryId}`)}>It is a delivery's id: open the delivery</a>}
      {rejectId && <a href={href(`rejects/${rejectId}`)}>It is a reject's id: open the reject</a>}
    </>
  );
}

/** The list, where `contains` is among its filters. Give it a `key` for each search. */
export function ContainingEvents({ filters }: { filters: Query }) {
  const reading = useReading<EventItem>('events', filters);
  return <Results found={reading.items} columns={EVENT_COLUMNS} reading={reading} />;
}

interface ResultsProps<Item> {
  found: Item[];
  columns: Column<Item>[];
  reading: Reading<Item>;
  problem?: string | undefined;
  children?: ComponentChildren;
}

function Results<Item extends EventItem>({ found, columns, reading, problem, children }: ResultsProps<Item>) {
  const { read, searchedTo, cursor, isRunning, setRunning } = reading;
  const ids = found.slice(0, MOST_WATCHED).map(({ id }) => id);
  const watched = useApi<Page<EventItem>>(
    'events',
    ids.length > 0 ? { ids: ids.join() } : { limit: '1' },
    CALM_MS,
  );
  const items = found.map((item) => {
    const now = watched.data?.items.find(({ id }) => id === item.id);
    return now ? { ...item, error: undefined, ...now } : item;
  });
  const isDone = cursor === null;
  const trouble = problem ?? reading.problem;
  return (
    <>
      {trouble && <Problem text={trouble} />}
      <div class="filter-row" role="group" aria-label="Progress of the search">
        <span class="muted" aria-live="polite">
          {isDone ? 'Searched to the end.' : isRunning ? 'Searching…' : 'Stopped before the end.'} Read{' '}
          {counted(read, 'payload')}
          {searchedTo && `, back to ${formatSecond(searchedTo)}`}; found {counted(found.length, 'event')}.
        </span>
        {!isDone && <Button run={() => setRunning(!isRunning)}>{isRunning ? 'Stop' : 'Search on'}</Button>}
        {children}
      </div>
      {(items.length > 0 || isDone) && (
        <List<Item>
          label="Events"
          page={{ data: { items, nextCursor: null } }}
          columns={columns}
          actions={selectionActions('events')}
          linkOf={(event) => opened(event.id)}
          empty={null}
        />
      )}
    </>
  );
}
