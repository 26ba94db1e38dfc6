import { MongoClient } from 'mongodb';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createGateway, outbox } from '../../src/index.js';
import { emptyDatabase } from '../support/gateway.js';
import { OLD } from './scene.js';

test('a process that stops withdraws the report of its keys, so that no rekey waits for it', async () => {
  vi.stubEnv('HOOKKEEP_LOG_LEVEL', 'silent');
  vi.stubEnv('HOOKKEEP_ENCRYPTION_KEY', OLD);
  // A borrowed client stays open, so the write is made even if the stop does not wait for it.
  const client = new MongoClient(emptyDatabase(), { monitorCommands: true });
  onTestFinished(() => client.close());
  const deleted = new Set();
  client.on('commandStarted', ({ command }) => deleted.add(command.delete));
  const config = { sources: { app: outbox() }, encryptPayloads: true, spool: false };
  const gateway = await createGateway(config, { client });
  const reports = () => client.db().collection('hookkeep_key_holders').countDocuments();
  expect(await reports()).toBe(1);

  await gateway.stop();
  await expect.poll(() => deleted).toContain('hookkeep_key_holders');
  await expect.poll(reports).toBe(0);
});
