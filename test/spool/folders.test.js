import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { hmac } from '../../providers/index.js';
import { resolveConfig } from '../../src/config/resolve.js';
import { createGateway } from '../../src/index.js';
import { checkAlerts } from '../../src/monitoring/alerts/schedule.js';
import { emptyDatabase, SECRET } from '../support/gateway.js';
import { makeProject, runCli } from '../support/process.js';
import { PARTNER_CONFIG } from '../support/project.js';
import { buildSite, idsOf, numbered, sendAll } from './support.js';

/** Leaves the requests in one file, as a process would that died in an outage. */
async function leaveBehind(site, ids) {
  const gateway = await site.start();
  site.link.cut();
  expect(await sendAll(gateway, ids)).toEqual([200]);
  await gateway.end();
  site.link.restore();
  return gateway;
}

const stuckAlert = async (gateway) => {
  await checkAlerts(gateway.runtime);
  return (await gateway.admin('/api/alerts?status=firing')).body.items.find(
    ({ kind }) => kind === 'spool_stuck',
  )?.message;
};

test('a damaged record, a torn one and a kill while draining lose nothing that can be read', async () => {
  const site = await buildSite();
  await leaveBehind(site, numbered(4));
  const [file] = site.files();
  const bytes = readFileSync(file);
  bytes[bytes.indexOf('"id":"e1"')] ^= 1;
  writeFileSync(file, bytes);
  appendFileSync(file, bytes.subarray(0, 100));
  renameSync(file, file.replace(/log$/, 'draining-dead'));

  const gateway = await site.start();
  await expect.poll(() => idsOf(site.handled)).toEqual(['e0', 'e2', 'e3']);
  await expect.poll(() => stuckAlert(gateway)).toContain('Damaged files: 1');
  expect(gateway.said('torn record')).toMatchObject([{ bytes: 100 }]);
  expect(gateway.said('is damaged')).toMatchObject([{ file: site.files()[0], stretches: 1 }]);
  await expect.poll(() => readFileSync(site.files()[0], 'latin1').match(/id":"e\d/g)).toEqual(['id":"e1']);
});

test('a request that the database will not take holds up no other', async () => {
  const site = await buildSite();
  const { db } = await leaveBehind(site, numbered(5));
  await db.command({ collMod: 'hookkeep_events', validator: { externalId: { $ne: 'e2' } } });
  const gateway = await site.start();
  await expect.poll(() => stuckAlert(gateway)).toContain('could not be stored: 1');
  expect(idsOf(await gateway.events())).toEqual(['e0', 'e1', 'e3', 'e4']);
  await gateway.end();

  await db.command({ collMod: 'hookkeep_events', validator: {} });
  const next = await site.start();
  await site.untilDrained();
  expect(await next.count()).toBe(5);
  await expect.poll(() => stuckAlert(next)).toBeUndefined();
});

test('a file that cannot be read holds up no other, and raises the alert', async () => {
  const site = await buildSite();
  await leaveBehind(site, numbered(2));
  // Not even root can read a folder as a file. It stands for another user's file, or a bad disk.
  const earlier = site.files()[0].replace(/[\da-f]{24}-/, `${'0'.repeat(24)}-`);
  mkdirSync(earlier);
  writeFileSync(join(earlier, 'so that it has a size'), '');
  const gateway = await site.start();
  await expect.poll(() => idsOf(site.handled), { timeout: 30_000 }).toEqual(['e0', 'e1']);
  await expect.poll(() => stuckAlert(gateway)).toContain('cannot be read: 1');
  expect(gateway.said('could not read a spool file')).toHaveLength(1);
});

test('processes share a folder, and each file goes to its own database', async () => {
  const one = await buildSite();
  const two = await buildSite({ dir: one.dir });
  const gateways = [await one.start(), await one.start(), await two.start()];
  for (const { link } of [one, two]) link.cut();
  await Promise.all(gateways.map((gateway, at) => sendAll(gateway, numbered(5, `g${at}-`))));

  one.link.restore();
  await expect.poll(one.files).toHaveLength(1);
  expect(idsOf(await gateways[0].events()).sort()).toEqual([...numbered(5, 'g0-'), ...numbered(5, 'g1-')]);
  expect((await gateways[0].admin('/api/spool')).body.items).toMatchObject([{ requests: 0, troubles: [] }]);
  two.link.restore();
  await two.untilDrained();
  expect(idsOf(await gateways[2].events())).toEqual(numbered(5, 'g2-'));
});

test("`spool drain` empties a dead machine's folder, and a replaced database gets it only when told", async () => {
  const site = await buildSite();
  const { collection, count } = await leaveBehind(site, ['a', 'b']);
  const folder = join(makeProject(), 'rescued');
  cpSync(site.dir, folder, { recursive: true });
  const cwd = makeProject(PARTNER_CONFIG);
  const drain = (...args) => runCli(['spool', 'drain', ...args], { cwd, env: { MONGODB_URI: site.uri } });
  expect(await drain(folder)).toMatchObject({ code: 0, stdout: expect.stringMatching(/: 2\.\n/) });
  expect(await count()).toBe(2);

  for (const name of ['meta', 'events']) await collection(name).deleteMany({});
  const gateway = await site.start();
  await expect.poll(() => stuckAlert(gateway)).toContain('has been replaced: 1');
  const refused = await drain(site.dir);
  expect([refused.code, await count()]).toEqual([1, 0]);
  expect(await drain(site.dir, '--from', /--from (\w+)/.exec(refused.stderr)[1])).toMatchObject({ code: 0 });
  expect([site.files(), await count()]).toEqual([[], 2]);
});

test("a mounted gateway makes no folder in the application's until a request needs one", async () => {
  const folder = makeProject();
  vi.spyOn(process, 'cwd').mockReturnValue(folder);
  vi.stubEnv('MONGODB_URI', emptyDatabase());
  vi.stubEnv('HOOKKEEP_LOG_LEVEL', 'silent');
  const sources = { pay: hmac({ secrets: [SECRET] }) };
  onTestFinished((await createGateway({ sources })).stop);
  expect(existsSync(join(folder, '.hookkeep'))).toBe(false);
  onTestFinished((await createGateway({ sources, spool: { durable: true } })).stop);
  expect(readFileSync(join(folder, '.hookkeep/spool/.gitignore'), 'utf8')).toBe('*\n');
});

test.for([
  [true, /spool: expected \{ dir, .*or false/],
  [{ after: '5s' }, /spool\.after: at most '3s'/],
  [{ maxBytes: 0 }, /spool\.maxBytes: .*spool: false/],
])('names what is wrong with spool: %j', ([spool, message]) => {
  expect(() => resolveConfig({ sources: { pay: hmac({ secrets: [SECRET] }) }, spool })).toThrow(message);
});
