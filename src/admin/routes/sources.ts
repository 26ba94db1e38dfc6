import { z } from 'zod';
import { noSuchSource, pageOf, route, text, type Route, type Wire } from '../kit/index.js';
import { secretItem } from './secrets.js';
import type { Sources } from '../../sources/index.js';
import type { Settings } from '../../config/resolve.js';

const sourceItem = z.object({
  name: z.string(),
  provider: z.string().optional().describe('Absent for an outbox, as `path` is.'),
  path: z.string().optional(),
  url: z.string().optional().describe('To give the provider. It needs HOOKKEEP_PUBLIC_URL.'),
  paused: z.boolean(),
  lastAcceptedAt: z.date().optional(),
  waitingSince: z.date().optional().describe('When the event that has waited longest fell due.'),
  handlers: z.array(z.string()),
  forward: z.array(z.string()),
  filter: z.string().optional().describe('Its query as JSON, or `a function`.'),
  tenants: z
    .union([z.literal(true), z.literal('account')])
    .optional()
    .describe('Its option, if it has tenants.'),
  reconciles: z.boolean(),
  needsNoSecret: z.literal(true).optional().describe("The provider's own keys or API verify its requests."),
  secrets: z.array(secretItem),
});

export type SourceItem = Wire<typeof sourceItem>;

export function sourceRoutes({ sources, settings }: { sources: Sources; settings: Settings }): Route[] {
  // One that has left the config still holds its deliveries, until it is resumed.
  const name = text.refine((given) => settings.sources.has(given) || sources.isPaused(given), {
    error: ({ input }) => noSuchSource(settings, String(input)),
  });
  const pausing = (verb: string, paused: boolean, summary: string) =>
    route({
      method: 'post',
      path: `/api/sources/:name/${verb}`,
      scope: 'operate',
      summary,
      params: { name },
      reply: sourceItem.pick({ name: true, paused: true }),
      async handle({ params }) {
        await sources.setPaused(params.name, paused);
        return { name: params.name, paused };
      },
    });
  return [
    route({
      method: 'get',
      path: '/api/sources',
      scope: 'read',
      summary: 'List the configured sources',
      reply: pageOf(sourceItem),
      handle: async () => ({ items: await sources.describe(), nextCursor: null }),
    }),
    pausing('pause', true, 'Stop handling and forwarding events; intake goes on'),
    pausing('resume', false, 'Handle and forward events again'),
  ];
}
