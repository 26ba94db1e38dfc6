import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/bundle/main.js', import.meta.url));
export const ADMIN_TOKEN = 'admin-token-for-tests';
export const READ_TOKEN = 'read-token-for-tests';

export const GATEWAY_ENV = {
  HOST: '127.0.0.1',
  PORT: '0',
  HOOKKEEP_ADMIN_PORT: '0',
  HOOKKEEP_ADMIN_TOKEN: ADMIN_TOKEN,
  HOOKKEEP_READ_TOKEN: READ_TOKEN,
  HOOKKEEP_ENCRYPTION_KEY: Buffer.alloc(32, 7).toString('base64'),
};

/** Node's arguments for a process that ends before optimized code would repay the time to compile it. */
export const SHORT_LIVED = ['--no-opt'];

export function endWithThisProcess(child) {
  const kill = () => child.kill('SIGKILL');
  process.on('exit', kill);
  return child.on('exit', () => process.off('exit', kill));
}

/** A real `hookkeep start`. `listening` resolves to its URLs, or rejects with what it printed. */
export function spawnGateway({ cwd, env, args = [], nodeArgs = [], cli = CLI }) {
  const child = spawn(process.execPath, [...nodeArgs, cli, 'start', ...args], {
    cwd,
    env: { ...process.env, ...GATEWAY_ENV, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  endWithThisProcess(child);
  const logs = [];
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const exited = once(child, 'close').then(([code, signal]) => code ?? signal);
  const listening = new Promise((resolve, reject) => {
    void exited.then((how) => reject(new Error(`the gateway ended with ${how}: ${stderr}`)));
    createInterface({ input: child.stdout }).on('line', (line) => {
      // A kill can cut the last line short.
      const entry = /^\{.*\}$/.test(line) ? JSON.parse(line) : { msg: line };
      if (logs.push(entry) > 20_000) logs.splice(0, 10_000);
      if (entry.msg !== 'listening') return;
      resolve({ url: `http://127.0.0.1:${entry.port}`, adminUrl: `http://127.0.0.1:${entry.adminPort}` });
    });
  });
  const kill = (signal = 'SIGKILL') => (child.kill(signal), exited);
  return { child, logs, listening, exited, kill };
}
