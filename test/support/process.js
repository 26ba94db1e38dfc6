import { execFile } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished } from 'vitest';
import { clientsFor } from './clients.js';
import { emptyDatabase } from './databases.js';
import { CLI, GATEWAY_ENV, SHORT_LIVED, spawnGateway } from './spawn.js';

/** A scratch folder that holds `config`, the text of a hookkeep.config.js. */
export function makeProject(config) {
  const folder = mkdtempSync(join(inject(config === undefined ? 'scratch' : 'installed'), 'project-'));
  if (config !== undefined) writeFileSync(join(folder, 'hookkeep.config.js'), config);
  return folder;
}

/** A real `hookkeep start` in `folder`, killed when the test ends. Give `uri` to share a database. */
export async function startProcess(folder, { uri = emptyDatabase(), role = 'all', args = [], env } = {}) {
  const gateway = spawnGateway({
    cwd: folder,
    args: ['--role', role, ...args],
    nodeArgs: SHORT_LIVED,
    env: { MONGODB_URI: uri, ...env },
  });
  onTestFinished(() => gateway.kill());
  return { ...gateway, ...clientsFor(await gateway.listening, uri), folder };
}

export const logged = ({ logs }, text) => logs.filter(({ msg }) => msg.includes(text));
export const untilLogged = (gateway, text) => expect.poll(() => logged(gateway, text)).not.toEqual([]);

/** For handlers that wait until their folder has a file named `go`. */
export const letGo = ({ folder }) => writeFileSync(join(folder, 'go'), '');

/** Runs the real command, and gives `{ code, stdout, stderr }`. */
export function runCli(args, { cwd, env, input = '' } = {}) {
  const { HOOKKEEP_ADMIN_TOKEN } = GATEWAY_ENV;
  const options = { cwd, env: { ...process.env, HOOKKEEP_ADMIN_TOKEN, ...env }, maxBuffer: 2 ** 26 };
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      [...SHORT_LIVED, CLI, ...args],
      options,
      (error, stdout, stderr) => resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}
