import { MongoClient } from 'mongodb';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePort } from '../dist/src/local-db/embedded.js';
import { idAt } from '../dist/src/db/ids.js';
import { startReplicaSet } from '../test/support/replica-set.js';
import { endWithThisProcess, spawnGateway } from '../test/support/spawn.js';
import { until } from '../test/support/until.js';
import { delivery, SECRET } from './load.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'hookkeep-bench-'));
const replicaSet = await startReplicaSet(scratch, 1, ['--wiredTigerCacheSizeGB', '2']);
const durable = { writeConcern: { w: 'majority', journal: true }, promoteBuffers: true };
const client = new MongoClient(replicaSet.uri('admin'), durable);

/** The user and system time of all of a process's threads, which Linux counts in hundredths of a second. */
function cpuMsOf(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11);
  return 10 * (Number(user) + Number(system));
}

export const databaseCpuMs = async () => cpuMsOf((await client.db('admin').command({ serverStatus: 1 })).pid);

export async function closeRig() {
  await client.close();
  await replicaSet.stop();
  rmSync(scratch, { recursive: true });
}

/** Gives `measure` an empty database and the means to start processes on it, and clears up afterwards. */
export async function withStand(measure) {
  const stand = new Stand(client.db(`b${randomUUID().slice(0, 8)}`));
  try {
    return await measure(stand);
  } finally {
    await stand.stopAll();
    await stand.db.dropDatabase();
    // Or the next measurement would pay for this one's checkpoint.
    await client.db('admin').command({ fsync: 1 });
  }
}

class Stand {
  #stops = [];

  constructor(db) {
    this.db = db;
    this.events = db.collection('hookkeep_events');
    this.uri = replicaSet.uri(db.databaseName);
  }

  /** `settings` are read by gateway.config.js. With PROFILE set to a folder, a CPU profile is written there. */
  async gateway(role, settings = {}, uri = this.uri) {
    const { PROFILE } = process.env;
    const gateway = spawnGateway({
      cwd: scratch,
      args: ['--role', role, '--config', here('gateway.config.js')],
      env: { MONGODB_URI: uri, BENCH: JSON.stringify(settings) },
      nodeArgs: PROFILE ? ['--cpu-prof', '--cpu-prof-dir', PROFILE] : [],
    });
    const stop = () => gateway.kill('SIGTERM');
    this.#stops.push(stop);
    const status = () => readFileSync(`/proc/${gateway.child.pid}/status`, 'utf8');
    const peakMegabytes = () => /VmHWM:\s*(\d+)/.exec(status())[1] / 1024;
    const cpuMs = () => cpuMsOf(gateway.child.pid);
    return { ...gateway, ...(await gateway.listening), stop, peakMegabytes, cpuMs };
  }

  rival(name, role) {
    return this.#listening(process.execPath, () => [here(`rivals/${name}.js`)], role);
  }

  /** Debian's `webhook`. It verifies, matches no further rule and so runs no command. */
  debianWebhook() {
    const parameter = { source: 'header', name: 'X-Hub-Signature-256' };
    const signed = { match: { type: 'payload-hmac-sha256', secret: SECRET, parameter } };
    const never = {
      match: { type: 'value', value: 'never', parameter: { source: 'payload', name: 'action' } },
    };
    const hook = { id: 'code', 'execute-command': '/bin/true', 'trigger-rule': { and: [signed, never] } };
    const path = join(scratch, 'hooks.json');
    writeFileSync(path, JSON.stringify([hook]));
    return this.#listening('webhook', (port) => ['-hooks', path, '-ip', '127.0.0.1', '-port', port]);
  }

  /** An event as real intake stores it, to be copied by `seed`. */
  async template(settings) {
    const intake = await this.gateway('intake', settings);
    const { body, headers } = delivery(1);
    await fetch(`${intake.url}/hooks/code`, {
      method: 'POST',
      body,
      headers: { ...headers, 'x-github-delivery': 'first' },
    });
    await intake.stop();
    return this.events.findOneAndDelete({});
  }

  /** Stores `count` events, four inserts of 250 at a time. Gives how many it stored a second. */
  async seed(count, fieldsOf = () => ({})) {
    const template = (this.stored ??= await this.template());
    const bodies = Array.from({ length: 500 }, (_, issue) => Buffer.from(delivery(issue).body));
    const copy = (index) => {
      const at = new Date();
      const { resource = `issue/${index}`, ...fields } = fieldsOf(index);
      const own = {
        _id: idAt(at),
        externalId: randomUUID(),
        receivedAt: at,
        dueAt: at,
        body: bodies[index % 500],
      };
      return { ...template, ...own, resource, key: JSON.stringify(['', resource]), ...fields };
    };
    const startedAt = performance.now();
    let next = 0;
    const inserting = async () => {
      while (next < count) {
        const docs = Array.from({ length: Math.min(250, count - next) }, () => copy(next++));
        await this.events.insertMany(docs, { ordered: false, ignoreUndefined: true });
      }
    };
    await Promise.all([inserting(), inserting(), inserting(), inserting()]);
    return (count * 1000) / (performance.now() - startedAt);
  }

  /** The seconds from now until nothing in the collections is pending or running. */
  async secondsToDrain(collections = [this.events]) {
    const startedAt = performance.now();
    const unfinished = { state: { $in: ['pending', 'running'] } };
    for (const collection of collections) {
      const isEmpty = async () => !(await collection.findOne(unfinished, { projection: { _id: 1 } }));
      await until('the backlog is gone', isEmpty, { limitMs: 600_000, everyMs: 100 });
    }
    return (performance.now() - startedAt) / 1000;
  }

  stopAll() {
    return Promise.all(this.#stops.splice(0).map((stop) => stop()));
  }

  async #listening(command, argsFor, ROLE) {
    const PORT = String(await freePort());
    const env = { ...process.env, PORT, ROLE, SECRET, MONGODB_URI: this.uri };
    const child = endWithThisProcess(
      spawn(command, argsFor(PORT), { env, stdio: ['ignore', 'ignore', 'inherit'] }),
    );
    const exited = once(child, 'exit');
    this.#stops.push(() => (child.kill('SIGKILL'), exited));
    const url = `http://127.0.0.1:${PORT}`;
    await until(`${command} listens`, () => fetch(`${url}/hooks/code`));
    return { url };
  }
}
