import { post } from '../../lib/api.js';
import { canDismiss, canReplay } from '../../lib/queues.js';
import { LIVE_MS, useApi } from '../../lib/resource.js';
import { href } from '../../lib/route.js';
import type { DeliveryDetail } from '../../lib/types.js';
import { Action, Copyable } from '../../ui/buttons.js';
import { Panel, PanelHeader } from '../../ui/layout.js';
import { TenantLink } from '../../ui/scope.js';
import { Loaded } from '../../ui/states.js';
import { Facts, WorkBadge } from '../../ui/text.js';
import { attemptSteps, Timeline } from '../../ui/timeline.js';
import { HeldNotices } from './held.js';

export function DeliveryPanel({ id }: { id: string }) {
  const detail = useApi<DeliveryDetail>(`deliveries/${id}`, {}, LIVE_MS);
  return (
    <Panel label="Delivery" id={id}>
      <Loaded from={detail}>
        {(delivery) => (
          <>
            <PanelHeader title={delivery.type} badge={<WorkBadge work={delivery} />}>
              {!delivery.held && canReplay(delivery) && (
                <Action
                  icon="replay"
                  primary={delivery.state === 'failed'}
                  run={() => post<DeliveryDetail>(`deliveries/${id}/replay`, { ifState: delivery.state })}
                  done={({ held }) =>
                    held
                      ? `Held, as its ${held === 'paused' ? 'source' : 'destination'} is ${held}.`
                      : 'Queued to be sent.'
                  }
                >
                  {delivery.state === 'pending' ? 'Send now' : 'Send again'}
                </Action>
              )}
              {canDismiss(delivery) && (
                <Action
                  run={() => post(`deliveries/${id}/dismiss`)}
                  done="Dismissed. It can be sent again until it expires."
                >
                  Dismiss
                </Action>
              )}
            </PanelHeader>
            <HeldNotices deliveries={[delivery]} />
            <Facts
              rows={{
                Destination: !delivery.endpoint && <a href={href('destinations')}>{delivery.destination}</a>,
                Endpoint: delivery.endpoint && (
                  <a href={href(`endpoints/${delivery.endpoint.id}`)}>
                    {delivery.endpoint.host ?? 'deleted'}
                  </a>
                ),
                Source: <a href={href(`sources/${delivery.source}`)}>{delivery.source}</a>,
                Tenant: delivery.tenant && <TenantLink id={delivery.tenant} />,
                'External id': (
                  <a class="mono" href={href(`events/${delivery.eventId}`)}>
                    {delivery.externalId}
                  </a>
                ),
                'Event id': <Copyable text={delivery.eventId} what="the event's id" />,
                Resource: delivery.resource && <span class="mono">{delivery.resource}</span>,
                'webhook-id': <Copyable text={id} what="the id" />,
              }}
            />
            <Timeline
              steps={[{ at: delivery.createdAt, tone: 'plain', title: 'Queued' }, ...attemptSteps(delivery)]}
            />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
