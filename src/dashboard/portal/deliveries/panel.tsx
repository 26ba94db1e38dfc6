import { useEffect } from 'preact/hooks';
import { getBlob, post } from '../../lib/api.js';
import { formatSize } from '../../lib/format.js';
import { LIVE_MS, useApi, usePreview } from '../../lib/resource.js';
import { go, opened } from '../../lib/route.js';
import { Action, Copyable, Download } from '../../ui/buttons.js';
import { Panel, PanelHeader, Section } from '../../ui/layout.js';
import { Headers } from '../../ui/payload.js';
import { Loaded } from '../../ui/states.js';
import { Facts, WorkBadge } from '../../ui/text.js';
import { attemptSteps, Timeline } from '../../ui/timeline.js';
import { useEndpoint } from '../account.js';
import { Body } from '../body.js';
import { Trouble } from '../endpoints/card.js';
import type { TenantDeliveryDetail } from '../types.js';

const SHOWN_BYTES = 32 * 1024;

function closeOnEscape({ key }: KeyboardEvent): void {
  if (key === 'Escape' && !document.querySelector('dialog[open]')) go(opened());
}

export function DeliveryPanel({ id }: { id: string }) {
  const detail = useApi<TenantDeliveryDetail>(`deliveries/${id}`, {}, LIVE_MS);
  useEffect(() => {
    addEventListener('keydown', closeOnEscape);
    return () => removeEventListener('keydown', closeOnEscape);
  }, []);
  return (
    <Panel label="Delivery" id={id}>
      <Loaded from={detail}>{(delivery) => <Delivery delivery={delivery} />}</Loaded>
    </Panel>
  );
}

function Delivery({ delivery }: { delivery: TenantDeliveryDetail }) {
  const { id, type, state, held, request, createdAt } = delivery;
  const endpoint = useEndpoint(delivery.endpoint);
  return (
    <>
      <PanelHeader title={type} badge={<WorkBadge work={delivery} />}>
        {!held && state !== 'running' && (
          <Action
            icon="replay"
            primary={state === 'failed'}
            run={() => post<TenantDeliveryDetail>(`deliveries/${id}/replay`, { ifState: state })}
            done={(queued) =>
              queued.held ? 'It is held until the endpoint takes events again.' : 'Queued to be sent.'
            }
          >
            {state === 'pending' ? 'Send now' : 'Resend'}
          </Action>
        )}
      </PanelHeader>
      {held && endpoint && <Trouble endpoint={endpoint} />}
      <Facts
        rows={{
          Request: <code>POST {request?.url ?? endpoint?.url}</code>,
          'webhook-id': <Copyable text={id} what="the id" />,
          About: delivery.resource && <code>{delivery.resource}</code>,
        }}
      />
      <Timeline
        steps={[{ at: createdAt, tone: 'plain', title: 'Queued' }, ...attemptSteps(delivery, 'Resend')]}
      />
      <SentBody id={id} />
      <Headers headers={request?.headers} />
    </>
  );
}

function SentBody({ id }: { id: string }) {
  const path = `deliveries/${id}/body`;
  const body = usePreview(path, async (signal) => {
    const blob = await getBlob(path, signal);
    return { size: blob.size, text: await blob.slice(0, SHOWN_BYTES).text() };
  });
  const actions = body.data && (
    <>
      <span class="muted">{formatSize(body.data.size)}</span>
      <Download path={path} filename={`${id}.${/^\s*[[{]/.test(body.data.text) ? 'json' : 'txt'}`}>
        Download
      </Download>
    </>
  );
  return (
    <Section title="Body" actions={actions}>
      <Loaded from={body}>
        {({ size, text }) => (
          <>
            {size > SHOWN_BYTES && <p class="muted">Only the start is shown. Download has all of it.</p>}
            <Body text={text} />
          </>
        )}
      </Loaded>
    </Section>
  );
}
