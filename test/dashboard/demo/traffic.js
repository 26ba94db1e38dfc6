import { createHash } from 'node:crypto';
import { idAt } from '../../../dist/src/db/ids.js';
import { signedRequest } from '../../../dist/src/testing/index.js';

const digest = (seed) => createHash('sha256').update(seed).digest();
const idOf = (prefix, serial, length = 24) =>
  `${prefix}_${digest(prefix + serial)
    .toString('base64')
    .replace(/\W/g, '')
    .slice(0, length)}`;

export function stripeEvent(serial, type) {
  const amount = 1900 + serial * 100;
  const invoice = {
    id: idOf('in', serial),
    object: 'invoice',
    customer: idOf('cus', serial, 14),
    currency: 'eur',
    amount_paid: amount,
    paid: true,
    discount: null,
    lines: { data: [{ description: '1 × Team plan', amount, quantity: 1 }], has_more: false },
  };
  const created = Math.floor(Date.now() / 1000);
  return {
    id: idOf('evt', serial),
    object: 'event',
    type,
    created,
    livemode: true,
    data: { object: invoice },
  };
}

const TYPES = {
  billing: [
    'invoice.paid',
    'customer.subscription.updated',
    'invoice.paid',
    'invoice.payment_failed',
    'charge.succeeded',
  ],
  store: ['orders/paid', 'orders/create', 'products/update'],
  repos: ['pull_request.opened', 'issues.closed', 'star.created', 'pull_request.synchronize'],
  accounts: ['user.created', 'user.updated'],
};

/** Signed requests, and some that must be refused. */
export async function sendRequests(url, { sources }) {
  function send(name, address, options, path = name) {
    const request = signedRequest(sources[name], { url: `${url}/hooks/${path}`, ...options });
    return fetch(request.url, { ...request, headers: { ...request.headers, 'x-forwarded-for': address } });
  }
  for (let serial = 0; serial < 40; serial++) {
    for (const [name, types] of Object.entries(TYPES)) {
      const type = types[serial % types.length];
      const body = name === 'billing' ? stripeEvent(serial, type) : undefined;
      if (name === 'billing' || (serial + name.length) % 3 > 0)
        await send(name, '203.0.113.7', { type, body });
    }
  }
  for (let serial = 0; serial < 3; serial++) {
    await send('billing', '203.0.113.7', { now: new Date(Date.now() - 11 * 60_000) });
    await send('billing', '203.0.113.7', {}, 'stripe');
  }
  await fetch(`${url}/hooks/repos`, {
    method: 'POST',
    body: 'test',
    headers: { 'x-forwarded-for': '192.0.2.91' },
  });
  for (let serial = 0; serial < 24; serial++)
    await send('store', `198.51.100.${serial % 4 ? 23 : 24}`, { secret: 'demo-shop-rotated' });
}

const PER_MINUTE = { billing: 9, store: 5, repos: 2.5, accounts: 0.8 };

/** A made-up day of counts for the charts. In its last hours, the shop has a new secret that the gateway lacks. */
export function pastTraffic() {
  const thisMinute = Math.floor(Date.now() / 60_000);
  return Object.entries(PER_MINUTE).flatMap(([source, rate]) =>
    Array.from({ length: 1440 }, (_, at) => {
      const [noise, repeats] = digest(source + at);
      const burst = digest(source + Math.floor(at / 25))[0] > 232 ? 1.5 : 1;
      const daylight = 1 - 0.6 * Math.cos(((at - rate * 25) / 1440) * 2 * Math.PI);
      const count = Math.round(rate * daylight * burst * (0.3 + noise / 180));
      const outcome = source === 'store' && at > 1290 ? 'bad_signature' : 'accepted';
      const counts = {
        [outcome]: count,
        duplicate: repeats > 225 && outcome === 'accepted' ? Math.floor(count / 3) : 0,
      };
      return {
        _id: `past ${source} ${at}`,
        source,
        minute: new Date((thisMinute - 1440 + at) * 60_000),
        counts,
      };
    }),
  );
}

/** Stores a copy of a real record for each request in `traffic`, so that the totals agree with the charts. */
export async function storePast(db, traffic) {
  const [events, rejects] = ['events', 'rejects'].map((name) => db.collection(`hookkeep_${name}`));
  for (const source of Object.keys(PER_MINUTE)) {
    const copies = (outcome, original, fields) =>
      traffic
        .filter((minute) => minute.source === source)
        .flatMap(({ minute, counts }) => Array(counts[outcome] ?? 0).fill(minute))
        .map((at, serial) => ({ ...original, _id: idAt(at), receivedAt: at, ...fields(at, serial) }));
    const event = await events.findOne({ source }, { projection: { dueAt: 0, unrouted: 0, twinKey: 0 } });
    const finished = (at, serial) => ({ state: 'processed', finishedAt: at, externalId: `past-${serial}` });
    await events.insertMany(copies('accepted', event, finished));
    const refused = copies('bad_signature', await rejects.findOne({ source }), () => ({}));
    if (refused.length > 0) await rejects.insertMany(refused);
  }
}
