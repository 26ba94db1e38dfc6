import { counted } from '../../lib/format.js';
import { useGateway } from '../../lib/gateway.js';
import { CALM_MS, LIVE_MS, useApi, usePage } from '../../lib/resource.js';
import { href } from '../../lib/route.js';
import type { ListedEndpoint, TenantWithHealth } from '../../lib/types.js';
import { DialogAction } from '../../ui/buttons.js';
import { Icon } from '../../ui/icon.js';
import { PageHeader } from '../../ui/layout.js';
import { Empty, Loaded, Notice } from '../../ui/states.js';
import { Ago, Badge, Message } from '../../ui/text.js';
import { Connections } from './connections.js';
import { DeleteDialog, TenantDialog } from './dialogs.js';
import { Endpoints } from './endpoints.js';
import { PortalDialog } from './portal.js';

export function TenantPage({ id }: { id: string }) {
  const { me } = useGateway();
  const found = useApi<TenantWithHealth>(`tenants/${id}`, {}, LIVE_MS);
  const endpoints = usePage<ListedEndpoint>('endpoints', { tenant: id }, CALM_MS);
  const troubled = endpoints.data?.items.filter(({ state }) => state !== 'ok').length;
  if (found.error?.status === 404) {
    return (
      <Empty icon="tenants" title={`There is no tenant ${id}`}>
        <DialogAction
          scope="tenants"
          icon="plus"
          dialog={(close) => <TenantDialog id={id} onClose={close} />}
        >
          Add it…
        </DialogAction>
        <a href={href('tenants')}>See all tenants</a>
      </Empty>
    );
  }
  return (
    <div class="page">
      <Loaded from={found}>
        {(tenant) => (
          <>
            <Header tenant={tenant} />
            {tenant.deletingAt ? (
              <Notice>It is stopped, and its data is being erased. Then its id is free again.</Notice>
            ) : (
              <>
                <Health tenant={tenant} troubledEndpoints={troubled} />
                <Connections tenant={tenant} />
                {me.endpoints && <Endpoints tenant={id} page={endpoints} />}
              </>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

function Header({ tenant }: { tenant: TenantWithHealth }) {
  const { id, name, email, lastEventAt, deletingAt, health } = tenant;
  const about = (
    <>
      {[name, email, 'Last event: '].filter(Boolean).join(' · ')}
      <Ago at={lastEventAt} />
    </>
  );
  return (
    <PageHeader title={id} badge={<Badge state={health.state} />} about={about}>
      {['Events', 'Rejects', 'Deliveries'].map((list) => (
        <a key={list} class="button" href={href(list.toLowerCase(), { tenant: id })}>
          {list}
        </a>
      ))}
      {!deletingAt && (
        <DialogAction
          scope="tenants"
          dialog={(close) => <TenantDialog id={id} tenant={tenant} onClose={close} />}
        >
          Edit…
        </DialogAction>
      )}
      {!deletingAt && (
        <DialogAction scope="tenants" dialog={(close) => <PortalDialog id={id} onClose={close} />}>
          Portal…
        </DialogAction>
      )}
      <DialogAction scope="tenants" dialog={(close) => <DeleteDialog id={id} onClose={close} />}>
        Delete…
      </DialogAction>
    </PageHeader>
  );
}

function Health(props: { tenant: TenantWithHealth; troubledEndpoints: number | undefined }) {
  const {
    tenant: { id: tenant, health },
    troubledEndpoints,
  } = props;
  const { failedVerifications, refusedCredentials, failedEvents, failedDeliveries } = health;
  const see = (list: string, filter: object) => (
    <a class="button" href={href(list, { tenant, ...filter })}>
      See {list}
    </a>
  );
  return (
    <>
      {health.state === 'healthy' && troubledEndpoints === 0 && (
        <p class="notice good">
          <Icon name="check" />
          <strong>Nothing is failing</strong>
        </p>
      )}
      {failedVerifications.map(({ source, count, lastAt }) => (
        <Notice key={source} action={see('rejects', { source })}>
          <strong>{counted(count, 'request')}</strong> to {source} failed verification, the last{' '}
          <Ago at={lastAt} />.
        </Notice>
      ))}
      {refusedCredentials.map(({ source, account, message }) => (
        <Notice key={`${source} ${account}`}>
          The API of <strong>{source}</strong> refuses its credentials: <Message text={message} />
        </Notice>
      ))}
      {health.failedReconciliations.map(({ source, message }) => (
        <Notice key={source}>
          A reconciliation at <a href={href(`sources/${source}`)}>{source}</a> is incomplete:{' '}
          <Message text={message} />
        </Notice>
      ))}
      {Boolean(troubledEndpoints) && (
        <Notice action={see('endpoints', {})}>
          Deliveries to <strong>{counted(troubledEndpoints!, 'endpoint')}</strong> are failing or held.
        </Notice>
      )}
      {failedEvents > 0 && (
        <Notice action={see('events', { state: 'failed' })}>
          <strong>{counted(failedEvents, 'event')}</strong> failed for good.
        </Notice>
      )}
      {failedDeliveries > 0 && (
        <Notice action={see('deliveries', { state: 'failed' })}>
          <strong>{counted(failedDeliveries, 'delivery', 'deliveries')}</strong> failed for good.
        </Notice>
      )}
    </>
  );
}
