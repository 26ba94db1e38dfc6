import { sha256 } from '../plugin/crypto.js';
import { identityKey, type Identity } from '../sources/scope.js';
import type { EventDoc } from './events.js';

type Identified = Identity & Pick<EventDoc, '_id' | 'externalId' | 'repeatOf' | 'occurrence'>;

export const IDEMPOTENCY_KEY = /^[\da-f]{32}$/;

/** Users keep these in their own databases, so the derivation must never change. */
export function idempotencyKeyOf(doc: Identified): string {
  const id = doc._id.toHexString();
  // `retireExternalId` adds this suffix, perhaps between two attempts.
  const externalId = doc.externalId.replace(`~${id}`, '');
  const occurrence = doc.repeatOf ? id : (doc.occurrence ?? '');
  return sha256(JSON.stringify([identityKey.event(doc, externalId), occurrence])).toString('hex', 0, 16);
}
