import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { hmac } from '../../providers/index.js';
import { startProxy } from '../faults/proxy.js';
import { clientsFor } from '../support/clients.js';
import { emptyDatabase, SECRET, startGateway } from '../support/gateway.js';
import { makeProject } from '../support/process.js';

/** A database that its gateways reach through `link`, which can be cut, and a folder for their spool. */
export async function buildSite({ uri = emptyDatabase(), dir = join(makeProject(), 'spool') } = {}) {
  const { port } = new URL(uri);
  const link = await startProxy(Number(port));
  onTestFinished(() => link.stop());
  const linkedUri = `${uri.replace(`:${port}/`, `:${link.port}/`)}&serverSelectionTimeoutMS=300&heartbeatFrequencyMS=500`;
  const handled = [];
  const handlers = { '*': (event) => void handled.push(event) };
  const pay = hmac({
    secrets: [SECRET],
    resource: ({ payload }) => payload.record,
    index: ['email'],
    handlers,
  });
  const filesNamed = (pattern) =>
    (existsSync(dir) ? readdirSync(dir) : [])
      .filter((name) => pattern.test(name))
      .sort()
      .map((name) => join(dir, name));
  const files = (state = '') => filesNamed(/\.(events|refusals)\./).filter((path) => path.endsWith(state));
  const tenantCopies = () => filesNamed(/\.tenants$/);
  const copiedTenants = () =>
    tenantCopies()
      .map((path) => readFileSync(path, 'utf8'))
      .join();

  return {
    uri,
    linkedUri,
    dir,
    link,
    handled,
    files,
    tenantCopies,
    copiedTenants,
    /** A cached tenant can be forgotten at any moment, so only the copy is sure to know it in an outage. */
    async untilCopied(source, tenants) {
      for (const tenant of tenants)
        await expect.poll(copiedTenants).toMatch(new RegExp(`^${tenant} \\S+ ${source}$`, 'm'));
    },
    untilDrained: () => expect.poll(files).toEqual([]),
    async start({ spool, sources, ...config } = {}, options = {}) {
      const gateway = await startGateway(
        { sources: { pay, ...sources }, spool: { dir, durable: true, ...spool }, ...config },
        // The URI's short timeout is for outages, and a busy machine can outlast it at the start.
        { uri: linkedUri, waitToConnectMs: link.isUp() ? 30_000 : undefined, ...options },
      );
      return {
        ...gateway,
        ...clientsFor(gateway, uri),
        ready: async () => (await fetch(`${gateway.url}/readyz`)).status,
        said: (text) => gateway.logs.filter(({ msg }) => msg.includes(text)),
        /** Without the listeners' grace. */
        end: gateway.gateway.stop,
      };
    },
  };
}

/** One after another. Gives the statuses, each once. */
export async function sendAll(gateway, ids, payloadOf = (id) => ({ record: 'r', id }), options = {}) {
  const statuses = new Set();
  for (const id of ids) statuses.add((await gateway.send('pay', payloadOf(id), { id, ...options })).status);
  return [...statuses];
}

export const numbered = (count, prefix = 'e') => Array.from({ length: count }, (_, at) => `${prefix}${at}`);
export const idsOf = (events) => events.map(({ externalId }) => externalId);
