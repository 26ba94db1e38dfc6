import { post } from '../../lib/api.js';
import { endpointPath, recipientOf } from '../../lib/endpoints.js';
import { counted } from '../../lib/format.js';
import { href } from '../../lib/route.js';
import type { DeliveryItem } from '../../lib/types.js';
import { Action } from '../../ui/buttons.js';
import { Notice } from '../../ui/states.js';

const CAUSES = {
  disabled: 'is disabled. Its deliveries are held until it is enabled.',
  throttled: 'asked to be sent nothing for a while. Its deliveries are held until then.',
  removed: 'is no longer in the config. Its deliveries are held until it is put back.',
  paused: 'is paused. Deliveries of its events are held until it is resumed.',
};

/** One notice for each destination or source that holds any of `deliveries`, and one for all endpoints. */
export function HeldNotices({ deliveries }: { deliveries: DeliveryItem[] }) {
  const keyOf = ({ held, source, destination }: DeliveryItem) =>
    `${held} ${held === 'paused' ? source : destination}`;
  const holds = [...new Map(deliveries.filter(({ held }) => held).map((one) => [keyOf(one), one])).values()];
  const atEndpoints = holds.filter(({ endpoint, held }) => endpoint && held !== 'paused');
  const joined = atEndpoints.length > 1 ? atEndpoints : [];
  return (
    <>
      {holds.map((one) => !joined.includes(one) && <Hold key={keyOf(one)} delivery={one} />)}
      {joined.length > 0 && (
        <Notice
          action={
            <a class="button" href={href('endpoints')}>
              See endpoints
            </a>
          }
        >
          Deliveries to <strong>{counted(joined.length, 'endpoint')}</strong> here are held.
        </Notice>
      )}
    </>
  );
}

function Hold({ delivery }: { delivery: DeliveryItem }) {
  const { source, destination, endpoint, tenant, held } = delivery;
  const name = held === 'paused' ? source : recipientOf(delivery);
  const path = endpoint ? endpointPath({ tenant, id: endpoint.id }) : `destinations/${destination}`;
  const enable = (held === 'disabled' || held === 'throttled') && (
    <Action
      icon="play"
      scope={endpoint ? 'tenants' : 'operate'}
      run={() => post(`${path}/enable`)}
      done={`Sending to ${name} again, starting with what was held.`}
    >
      {held === 'disabled' ? 'Enable' : 'Send now'}
    </Action>
  );
  const resume = held === 'paused' && (
    <Action icon="play" run={() => post(`sources/${source}/resume`)} done={`${source} is resumed.`}>
      Resume
    </Action>
  );
  return (
    <Notice action={enable || resume}>
      <strong>{name}</strong> {endpoint && held === 'removed' ? 'is sent nothing.' : CAUSES[held!]}
    </Notice>
  );
}
