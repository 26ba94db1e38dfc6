import { z } from 'zod';
import { erase } from '../../retention/erasure/erase.js';
import { repeatErasure } from '../../retention/erasure/repeat.js';
import { repeatDeletions } from '../../retention/tenants/repeat.js';
import { tenantId } from '../../sources/tenants/index.js';
import type { RejectsDeps } from '../../rejects/dependencies.js';
import { lanesWith } from '../../queue/backlog.js';
import { EVENT_STATES } from '../../events/events.js';
import {
  dryRun,
  ids,
  objectId,
  OperatorError,
  plan,
  planned,
  route,
  text,
  time,
  type Route,
  type Wire,
} from '../kit/index.js';
import { eventFilters } from './events.js';

const erasure = z.object({
  matched: z.int().describe('Events that had content to erase.'),
  unhandled: z.int().describe('Of those, the pending and failed ones. Once erased they never run.'),
  erased: z.int(),
  running: z.int().describe('Events left as they were, because a handler still had them. Erase again.'),
  deliveries: z.int().describe('Deleted, or in a dry run to be deleted.'),
  rejects: z.int().describe('Deleted, or in a dry run to be deleted.'),
  batches: z.int().describe('Requests that held a batch with one of its items. Their other events stay.'),
  withheld: z
    .int()
    .describe("Rejects that also hold others' events. They are served to no one, and go once recovered."),
  withheldUntil: z.date().optional().describe('When the last of those expires, recovered or not.'),
  plan,
});

const repeatedErasure = erasure.pick({ matched: true, erased: true, running: true }).extend({
  missing: z.int().describe('Keys that no stored event has.'),
  rejects: z.int().describe('Deleted or withheld, or in a dry run to be.'),
  tenants: z.array(z.string()).describe('Stopped, or in a dry run to be. A worker erases their data.'),
  keptTenants: z.array(z.string()).describe('Not deleted, since they were connected after their deletion.'),
});

export type RepeatedErasure = Wire<typeof repeatedErasure>;
export type Erasure = Wire<typeof erasure>;

/** Trimmed, `Ann ` would also erase Anna. Untrimmed, a pasted line's end would make it erase nothing. */
const containsAsMeant = text.refine(
  (given) => given === given.trim(),
  'begins or ends with white space: leave it out, or add the next word',
);

export function eraseRoutes(deps: RejectsDeps): Route[] {
  const { store, settings } = deps;
  return [
    route({
      method: 'post',
      path: '/api/events/erase',
      scope: 'operate',
      summary: 'Erase the content of the events that match; their ids still block duplicates',
      body: {
        source: text.describe('It need not be configured any longer.'),
        tenant: eventFilters.tenant,
        account: text.optional(),
        resource: text.optional(),
        mentions: eventFilters.mentions,
        contains: containsAsMeant.optional().describe(eventFilters.contains.description!),
        ids,
        ...planned,
      },
      reply: erasure,
      async handle({ body: { dryRun, plan, ...subject }, progress, noteErased }) {
        const { source, tenant, account, resource, mentions, contains } = subject;
        if (!tenant && !account && !resource && !mentions && !contains && !subject.ids)
          throw new OperatorError(
            'bad_request',
            'tenant, account, resource, mentions, contains or ids: give at least one',
          );
        // A misspelt name must not pass for "nothing is stored about them".
        if (
          !settings.sources.has(source) &&
          !(await lanesWith(store, 'events', [...EVENT_STATES])).includes(source)
        ) {
          throw new OperatorError('bad_request', `source: no source is named "${source}"`);
        }
        if (mentions && !settings.sources.get(source)?.index.paths.length) {
          const remedy = 'Give it an `index` in the config, or erase by `contains`';
          throw new OperatorError(
            'bad_request',
            `mentions: "${source}" indexes no path, so nothing could match. ${remedy}`,
          );
        }
        return erase(deps, subject, { dryRun, plan, progress, noteErased });
      },
    }),
    route({
      method: 'post',
      path: '/api/erasures/repeat',
      scope: 'admin',
      summary: "After a restore, erase again what an erasure's record in the audit lists",
      body: {
        keys: z
          .array(z.strictObject({ source: text, tenant: text.optional(), externalId: z.string() }))
          .default([]),
        rejectKeys: z
          .array(
            z.strictObject({ id: objectId.transform(String), externalIds: z.array(z.string()).optional() }),
          )
          .default([]),
        deletedTenants: z.array(z.strictObject({ id: tenantId, at: time })).default([]),
        dryRun,
      },
      // They are in the record's result.
      unlogged: ['keys', 'rejectKeys', 'deletedTenants'],
      reply: repeatedErasure,
      async handle({ body, progress, noteErased }) {
        const options = { dryRun: body.dryRun, progress, noteErased };
        const erased = await repeatErasure(deps, body, options);
        return { ...erased, ...(await repeatDeletions(deps, body.deletedTenants, options)) };
      },
    }),
  ];
}
