import { post } from '../../lib/api.js';
import { counted, formatDuration } from '../../lib/format.js';
import { canDismiss, canReplay } from '../../lib/queues.js';
import { LIVE_MS, useApi } from '../../lib/resource.js';
import { href } from '../../lib/route.js';
import type { DeliveryItem, EventDetail, Page } from '../../lib/types.js';
import { Action, Copyable, Download } from '../../ui/buttons.js';
import { Panel, PanelHeader } from '../../ui/layout.js';
import { Headers, Payload } from '../../ui/payload.js';
import { TenantLink } from '../../ui/scope.js';
import { Loaded, Notice } from '../../ui/states.js';
import { Facts, Time, toneOf, WorkBadge } from '../../ui/text.js';
import { attemptSteps, Timeline, unlessStatus, type Step } from '../../ui/timeline.js';
import { recipientOf } from '../../lib/endpoints.js';
import { HeldNotices } from '../deliveries/held.js';
import { ReplayButtons } from './replay.js';

const ARRIVALS: Record<EventDetail['origin'], string> = {
  webhook: 'Received and verified',
  reconciled: 'Found by reconciliation',
  recovered: 'Refused at first, and recovered later',
  published: 'Published',
};

function deliveryStep(delivery: DeliveryItem): Step {
  const { id, state, status, error, attemptCount, finishedAt, createdAt, deliveredAt } = delivery;
  const verb =
    state === 'delivered' || deliveredAt
      ? 'Delivered to'
      : finishedAt
        ? 'Not delivered to'
        : delivery.held
          ? 'Held for'
          : 'On its way to';
  return {
    at: finishedAt ?? createdAt,
    tone: state === 'pending' && (error ?? delivery.held) ? 'warn' : toneOf(state),
    title: (
      <>
        {verb} <a href={href(`deliveries/${id}`, { eventId: delivery.eventId })}>{recipientOf(delivery)}</a>
      </>
    ),
    note: [
      deliveredAt && state !== 'delivered' && (finishedAt ? 'a resend failed' : 'being sent again'),
      delivery.ignoredBecause,
      status && `answered ${status}`,
      attemptCount > 1 && counted(attemptCount, 'attempt'),
    ]
      .filter(Boolean)
      .join(' · '),
    quotes: [unlessStatus(error, status)],
  };
}

function handlerStep({
  name,
  finishedAt,
  handler,
  durationMs,
  result,
  error,
}: EventDetail['steps'][number]): Step {
  return {
    at: finishedAt,
    tone: toneOf(error ? 'error' : 'succeeded'),
    title: `Step ${name} finished`,
    note: `handler ${handler} · ${formatDuration(durationMs)}`,
    quotes: [error ?? JSON.stringify(result)],
  };
}

function stepsOf(event: EventDetail, deliveries: DeliveryItem[]): Step[] {
  const { receivedAt, origin, secretId, erasedAt } = event;
  const steps: Step[] = [
    { at: receivedAt, tone: 'plain', title: ARRIVALS[origin], note: secretId && `secret ${secretId}` },
    ...attemptSteps(event),
    ...event.steps.map(handlerStep),
    ...deliveries.map(deliveryStep),
  ];
  if (erasedAt) steps.push({ at: erasedAt, tone: 'plain', title: 'Erased' });
  return steps;
}

export function EventPanel({ id }: { id: string }) {
  const detail = useApi<EventDetail>(`events/${id}`, {}, LIVE_MS);
  const deliveries = useApi<Page<DeliveryItem>>('deliveries', { eventId: id }, LIVE_MS).data?.items ?? [];
  return (
    <Panel label="Event" id={id}>
      <Loaded from={detail}>{(event) => <EventBody event={event} deliveries={deliveries} />}</Loaded>
    </Panel>
  );
}

function EventBody({ event, deliveries }: { event: EventDetail; deliveries: DeliveryItem[] }) {
  const { id, source, tenant, hasBody, account, resource, headers, repeatOf } = event;
  const query = Object.entries(event.query ?? {})
    .flatMap(([name, values = []]) => [values].flat().map((value) => `${name}=${value}`))
    .join(' · ');
  return (
    <>
      <PanelHeader title={event.type} badge={<WorkBadge work={event} />}>
        {canReplay(event) && <ReplayButtons event={event} />}
        {canDismiss(event) && (
          <Action
            run={() => post(`events/${id}/dismiss`)}
            done="Dismissed. It can be replayed until it expires."
          >
            Dismiss
          </Action>
        )}
        {hasBody && (
          <Download path={`events/${id}/fixture`} filename={`${id}.fixture.json`}>
            Test fixture
          </Download>
        )}
      </PanelHeader>
      <HeldNotices deliveries={deliveries} />
      {event.held && (
        <Notice>
          Its source <a href={href(`sources/${source}`)}>{source}</a> is{' '}
          {event.held === 'paused' ? 'paused' : 'no longer in the config'}, so it does not run.
        </Notice>
      )}
      <Facts
        rows={{
          Source: <a href={href(`sources/${source}`)}>{source}</a>,
          Tenant: tenant && <TenantLink id={tenant} />,
          'External id': <Copyable text={event.externalId} what="the external id" />,
          Account: account && (
            <a class="mono" href={href('events', { source, tenant, account })}>
              {account}
            </a>
          ),
          Resource: resource && (
            <a class="mono" href={href('events', { source, tenant, resource })}>
              {resource}
            </a>
          ),
          Query: query && <span class="mono">{query}</span>,
          'Repeat of': repeatOf && (
            <a class="mono" href={href(`events/${repeatOf}`)}>
              {repeatOf}
            </a>
          ),
          'Filtered from': event.filteredFrom?.join(', '),
          Occurred: <Time at={event.occurredAt} />,
          'Idempotency key': <Copyable text={event.idempotencyKey} what="the idempotency key" />,
          Id: <Copyable text={id} what="the id" />,
        }}
      />
      <Timeline steps={stepsOf(event, deliveries)} />
      {hasBody ? (
        <Payload title="Payload" of="events" id={id} />
      ) : (
        <p class="muted">Its payload was erased.</p>
      )}
      <Headers headers={headers} />
    </>
  );
}
