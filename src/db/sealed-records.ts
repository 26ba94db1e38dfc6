import type { Collection, Document, FindOptions, ObjectId } from 'mongodb';
import { keyIdOf } from './cipher.js';
import { keyOfRequest, openRequest, SEALED_WITH_HEADERS, sealRequest } from './sealed-requests.js';
import { IN_CLEAR, type Sealer } from './sealer.js';

/** By collection, where payload text can stand: in stored requests, and in strings. A list stands for each item. */
const LAYOUTS: Record<string, { requests: string[]; texts: string[] } | undefined> = {
  events: { requests: [''], texts: ['attempts.error', 'steps.result', 'steps.error'] },
  rejects: { requests: ['', 'withheld.request'], texts: ['detail'] },
  deliveries: { requests: [], texts: ['attempts.error', 'attempts.reply'] },
};

/** By collection, the fields other than `headers` under which something can be sealed. */
const NESTED = Object.fromEntries(
  Object.entries(LAYOUTS).map(([name, layout]) => [
    name,
    [...layout!.requests, ...layout!.texts].filter(Boolean).map((path) => path.split('.')[0]!),
  ]),
);

/** Shown for a text that cannot be opened. */
const UNREADABLE = '[encrypted]';

/** It is JSON, and no handler may be given a stand-in for it. */
const VITAL_TEXT = 'steps.result';

interface Changes {
  request: (request: Document, record: string) => Document;
  text: (text: string | Buffer, record: string, path: string) => string | Buffer;
}

/** Copies only what changes, so that `!==` tells what did. */
function change(name: string, doc: Document, { request, text }: Changes): Document {
  const { requests = [], texts = [] } = LAYOUTS[name] ?? {};
  const record = () => `${name}/${(doc._id as ObjectId | undefined)?.toHexString()}`;
  let changed = doc;
  for (const path of requests) changed = changeAt(changed, path, (value) => request(value, record()));
  for (const path of texts)
    changed = changeAt(changed, path, (value) => text(value, `${record()}/${path}`, path));
  return changed;
}

function changeAt(value: any, path: string, replace: (value: any) => unknown): any {
  if (!value) return value;
  if (path === '') return replace(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => changeAt(item, path, replace));
    return items.some((item, at) => item !== value[at]) ? items : value;
  }
  const [field = '', rest = ''] = path.split('.');
  const inner = changeAt(value[field], rest, replace);
  return inner === value[field] ? value : { ...value, [field]: inner };
}

const sealText = (sealer: Sealer, text: string | Buffer, record: string) =>
  sealer.isOn ? sealer.seal(Buffer.from(text), record) : text;

const openText = (sealer: Sealer, text: string | Buffer, record: string) =>
  Buffer.isBuffer(text) ? sealer.open(text, record).toString() : text;

/** A document, or some of its fields with its `_id`, as it is to be stored in the collection `name`. */
export function sealRecord<Doc extends { _id: ObjectId }>(sealer: Sealer, name: string, doc: Doc): Doc {
  if (!sealer.isOn) return doc;
  return change(name, doc, {
    request: (request, record) => sealRequest(sealer, request, record),
    text: (text, record) => sealText(sealer, text, record),
  }) as Doc;
}

/** Never throws, so that a record can be listed without its key. Loading its body then throws. */
function openRecord(sealer: Sealer, name: string, doc: Document): Document {
  // Most records that are read, such as every first claim, end here.
  if (!Buffer.isBuffer(doc.headers) && !NESTED[name]!.some((field) => doc[field])) return doc;
  const spoilt = (request: Document, error: unknown) =>
    request.body ? { ...request, body: { unreadable: error } } : request;
  let vitalError: unknown;
  const opened = change(name, doc, {
    request(request, record) {
      try {
        return openRequest(sealer, request, record);
      } catch (error) {
        return spoilt({ ...request, headers: [] }, error);
      }
    },
    text(text, record, path) {
      try {
        return openText(sealer, text, record);
      } catch (error) {
        if (path !== VITAL_TEXT) return UNREADABLE;
        vitalError = error;
        return JSON.stringify(UNREADABLE);
      }
    },
  });
  return vitalError ? spoilt(opened, vitalError) : opened;
}

/** A stored document as this process would store it. What cannot be opened stays, and is passed to `onError`. */
export function resealRecord(sealer: Sealer, name: string, doc: Document, onError: (error: unknown) => void) {
  function unlessCurrent<Value>(value: Value, keyId: string, reseal: () => Value): Value {
    try {
      return keyId === sealer.writesWith ? value : reseal();
    } catch (error) {
      onError(error);
      return value;
    }
  }
  return change(name, doc, {
    request: (request, record) =>
      unlessCurrent(request, keyOfRequest(request), () =>
        sealRequest(sealer, openRequest(sealer, request, record), record),
      ),
    text: (text, record) =>
      unlessCurrent(text, Buffer.isBuffer(text) ? keyIdOf(text) : IN_CLEAR, () =>
        sealText(sealer, openText(sealer, text, record), record),
      ),
  });
}

/**
 * Seals what is inserted and opens what is found, so that no feature need know of encryption.
 * An update that writes payload text must call `sealRecord` itself, and an aggregation gives what is stored.
 */
export function withSealing(collection: Collection, name: string, sealer: Sealer): Collection {
  if (!LAYOUTS[name]) return collection;
  const open = (doc: Document | null) => doc && openRecord(sealer, name, doc);
  const seal = (doc: any) => sealRecord(sealer, name, doc);
  // The driver's own methods call one another, and must not meet these.
  return Object.assign(Object.create(collection) as Collection, {
    insertOne: (doc: Document, options?: object) => collection.insertOne(seal(doc), options),
    insertMany: async (docs: Document[], options?: object) => collection.insertMany(docs.map(seal), options),
    find: (filter: Document = {}, options?: FindOptions) =>
      collection.find(filter, withHeaders(options)).map(open),
    findOne: async (filter: Document = {}, options?: FindOptions) =>
      open(await collection.findOne(filter, withHeaders(options))),
    findOneAndUpdate: async (filter: Document, update: Document, options?: FindOptions) =>
      open(await collection.findOneAndUpdate(filter, update, withHeaders(options))),
  });
}

function withHeaders(options: FindOptions = {}): object {
  const { projection } = options;
  const needsThem = projection && SEALED_WITH_HEADERS.some((field) => projection[field]);
  return needsThem ? { ...options, projection: { ...projection, headers: 1 } } : options;
}
