import pLimit from 'p-limit';
import type { WebhookEvent } from '../../plugin/handler.js';
import { HEAP_FOR_PAYLOADS } from '../../plugin/json.js';
import type { Provider } from '../../plugin/provider.js';
import type { EventDoc } from '../events.js';
import type { Store } from '../../db/store.js';
import { wasZipped } from '../../requests/inflate.js';
import { loadEvent, loadOwnBytes } from './load-event.js';

const SMALL_BYTES = 64 * 1024;

/** Each of these bytes may begin a value, in JSON or in a form that holds JSON. */
const BEGINS_VALUE = Uint8Array.from({ length: 256 }, (_, byte) => +Buffer.from('{[:,%').includes(byte));
const BYTES_PER_VALUE = 64;

// The heap is the process's, so all of its gateways share this room.
let held = 0;
const waiting: { cost: number; admit: () => void }[] = [];

/** Or the hundreds of deliveries of one event would each hold its bytes at the same moment. */
const fewAtOnce = pLimit(4);

/** Gives `use` the event once the heap has room for its payload, which can take twenty times its bytes. */
export async function withEvent<Result>(
  store: Store,
  provider: Provider | undefined,
  doc: EventDoc,
  use: (event: WebhookEvent) => Promise<Result>,
): Promise<Result> {
  const isSmall = doc.size <= SMALL_BYTES && !wasZipped(doc.headers);
  const cost = isSmall ? 0 : await fewAtOnce(async () => heapCostOf(await loadOwnBytes(store, doc)));
  if (cost > 0) {
    await new Promise<void>((admit) => {
      waiting.push({ cost, admit });
      admitThoseWithRoom();
    });
  }
  try {
    const load = () => loadEvent(store, provider, doc);
    return await use(await (cost > 0 ? fewAtOnce(load) : load()));
  } finally {
    held -= cost;
    admitThoseWithRoom();
  }
}

function admitThoseWithRoom(): void {
  while (waiting[0] && (held === 0 || held + waiting[0].cost <= HEAP_FOR_PAYLOADS)) {
    const { cost, admit } = waiting.shift()!;
    held += cost;
    admit();
  }
}

function heapCostOf(bytes: Buffer): number {
  if (bytes.length <= SMALL_BYTES) return 0;
  let values = 0;
  for (let at = 0; at < bytes.length; at++) values += BEGINS_VALUE[bytes[at]!]!;
  return 2 * bytes.length + values * BYTES_PER_VALUE;
}
