import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readGatewayNote } from '../../src/cli/data-folder.js';
import { clientsFor, freshDatabase } from '../support/clients.js';
import { makeProject } from '../support/process.js';
import { SECRET } from '../support/signing.js';
import { CLI, GATEWAY_ENV } from '../support/spawn.js';
import { until } from '../support/until.js';

const CONFIG = `
  import { hmac } from 'hookkeep/providers';
  const talk = ({ payload }, { log }) => {
    for (let line = 0; line < payload.lines; line++) log.info('x'.repeat(payload.width));
  };
  export default { sources: { partner: hmac({ secrets: ['${SECRET}'], handlers: { '*': talk } }) } };`;

async function startWriting(stdout) {
  const [cwd, uri] = [makeProject(CONFIG), freshDatabase()];
  const env = { ...process.env, ...GATEWAY_ENV, MONGODB_URI: uri };
  // Standard error says why, should it end by itself.
  const child = spawn(process.execPath, [CLI, 'start'], { cwd, env, stdio: ['ignore', stdout, 'inherit'] });
  const exited = once(child, 'exit');
  onTestFinished(() => (child.kill('SIGKILL'), exited));
  const gateway = clientsFor(
    await until('it has started', () => readGatewayNote(join(cwd, '.hookkeep'))),
    uri,
  );
  let sent = 0;
  return {
    child,
    async log(lines, width) {
      expect((await gateway.send('partner', { lines, width })).status).toBe(200);
      await expect.poll(() => gateway.count({ state: 'processed' })).toBe(++sent);
    },
    async dropped() {
      const { body } = await gateway.admin('/metrics');
      return Number(/^hookkeep_log_lines_dropped_total (\d+)/m.exec(body)?.[1]);
    },
    stop: () => (child.kill('SIGTERM'), exited),
  };
}

test.runIf(process.platform === 'linux')(
  'serves on while its output is a file that cannot grow',
  async () => {
    const path = join(makeProject(), 'log');
    const file = openSync(path, 'w');
    onTestFinished(() => closeSync(file));
    const gateway = await startWriting(file);
    const limit = (bytes) => execFileSync('prlimit', [`--pid=${gateway.child.pid}`, `--fsize=${bytes}:`]);
    const whole = (width) => readFileSync(path, 'utf8').match(RegExp(`^\\{[^{\n]*"x{${width}}"\\}$`, 'gm'));
    limit(2000);
    await gateway.log(20, 300);
    await gateway.log(0, 0);
    expect(await gateway.dropped()).toBeGreaterThanOrEqual(20 - whole(300).length);

    limit('unlimited');
    await gateway.log(3, 7);
    await expect.poll(() => whole(7)).toHaveLength(3);
    expect(await gateway.stop()).toEqual([0, null]);
  },
);

test.for([
  ['that nobody reads', (pipe) => pipe.pause(), 100_000],
  ['that is closed', (pipe) => pipe.destroy(), 10],
])('serves on, and stops when told, while its output is a pipe %s', async ([, spoil, width]) => {
  const gateway = await startWriting('pipe');
  expect(await gateway.dropped()).toBe(0);
  spoil(gateway.child.stdout);
  await gateway.log(100, width);
  await gateway.log(1, 1);
  expect(await gateway.dropped()).toBeGreaterThan(40);
  expect(await gateway.stop()).toEqual([0, null]);
});
