import { expect, test } from 'vitest';
import { READ_TOKEN, SECRET } from '../support/gateway.js';
import { makeProject, runCli, startProcess } from '../support/process.js';
import { collectionsWith, statesById } from '../support/housekeeping.js';

const projectWith = (name) =>
  makeProject(`
    import { PermanentError } from 'hookkeep';
    import { hmac } from 'hookkeep/providers';
    const handlers = { ok() {}, bad() { throw new PermanentError('no'); }, later() { throw new Error('no'); } };
    const account = ({ payload }) => payload.account;
    export default {
      sources: { ${name}: hmac({ secrets: ['${SECRET}'], handlers, account, retry: ['1h'] }) },
      retention: { events: '1s', keys: '1h', rejects: '1s' },
    };`);

test('finished work expires, a removed source is warned of, and only an admin can erase it, on record', async () => {
  const before = await startProcess(projectWith('shop'));
  for (const type of ['bad', 'later', 'ok', 'unwanted'])
    await before.send('shop', { account: 'ada', note: 'PRIVATE' }, { id: type, type });
  expect((await before.send('shop', {}, { secret: 'wrong' })).status).toBe(401);
  await expect
    .poll(() => statesById(before))
    .toEqual({ ok: 'expired', unwanted: 'expired', bad: 'failed', later: 'pending' });
  await expect.poll(() => before.rejects()).toEqual([]);
  await before.kill('SIGTERM');

  const gateway = await startProcess(projectWith('renamed'), { uri: before.uri });
  const logged = (pattern) => gateway.logs.filter(({ msg }) => pattern.test(msg));
  // The alert on its failed event says the first words too.
  await expect
    .poll(() => logged(/no longer configured, but has unfinished/))
    .toMatchObject([{ source: 'shop' }]);

  const cli = (line, env) => runCli([...line.split(' '), '--url', gateway.adminUrl], { env });
  const asReader = { HOOKKEEP_ADMIN_TOKEN: READ_TOKEN };
  const erase = 'erase --source shop --account ada --yes';
  const [listed, refused] = await Promise.all([cli('events --json', asReader), cli(erase, asReader)]);
  expect(JSON.parse(listed.stdout).items.map(({ externalId }) => externalId)).toEqual(['later', 'bad']);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('read-only') });
  expect(await collectionsWith(gateway, 'PRIVATE')).toEqual(['events']);

  expect((await cli(erase)).code).toBe(0);
  expect(await collectionsWith(gateway, 'PRIVATE')).toEqual([]);
  await expect
    .poll(() => logged(/^admin action$/).filter(({ input }) => !input?.dryRun))
    .toMatchObject([
      { action: 'POST /api/events/erase', role: 'read', status: 403 },
      {
        role: 'admin',
        input: { source: 'shop', account: expect.stringMatching(/^digest:/) },
        result: { erased: 2 },
      },
    ]);
  await expect.poll(() => gateway.count({ state: 'expired' })).toBe(4);
});
