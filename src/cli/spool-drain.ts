import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readEnvironment } from '../config/environment.js';
import { openStore } from '../db/store.js';
import { prepareDatabase } from '../gateway/prepare.js';
import { createRuntime } from '../gateway/runtime.js';
import { findEmbedded, startEmbedded } from '../local-db/embedded.js';
import type { SpoolDeps } from '../spool/dependencies.js';
import { Drainer } from '../spool/drain.js';
import { confirmIdentity } from '../spool/identity.js';
import { listSegments } from '../spool/log/segments.js';
import { spoolDirOf } from '../spool/spool.js';
import { createLogger } from '../telemetry/logger.js';
import { useGeneratedSecrets } from './data-folder.js';
import { loadDotenv } from './dotenv.js';
import { checkSetup, findConfig, importConfig } from './project.js';

interface Options {
  config?: string;
  dir?: string;
  from?: string;
}

/** Stores what a spool folder holds, with no gateway. It fails if anything is left. */
export async function drainCommand(folder: string | undefined, options: Options): Promise<void> {
  const configPath = findConfig(options.config);
  loadDotenv(configPath);
  const { environment, settings } = checkSetup(await importConfig(configPath));
  const { mongodbUri, dataDir } = environment;
  const given = folder ?? options.dir;
  const dir = given ? resolve(given) : spoolDirOf(settings.spool, environment);
  if (!existsSync(dir))
    throw new Error(`There is no spool at ${dir}. Give its folder: hookkeep spool drain <folder>`);
  if (!mongodbUri && !existsSync(resolve(dataDir, 'db')))
    throw new Error('Set MONGODB_URI to the database that the spool was written for.');

  const running = mongodbUri ?? (await findEmbedded(dataDir));
  const embedded = running ? undefined : await startEmbedded(dataDir);
  const store = await openStore(running ?? embedded!.uri);
  try {
    if (!mongodbUri) useGeneratedSecrets(dataDir);
    const log = createLogger({ level: 'warn', readable: true });
    const runtime = createRuntime(settings, readEnvironment(), store, log);
    await store.connect();
    await prepareDatabase(runtime);
    await drain(runtime, dir, options.from);
  } finally {
    await store.close();
    await embedded?.stop();
  }
}

async function drain(deps: SpoolDeps, dir: string, from: string | undefined): Promise<void> {
  const { store } = deps;
  const databases = [await confirmIdentity(store), from];
  const drainer = new Drainer(deps, dir);
  const due = async () =>
    (await listSegments(dir)).filter((file) => databases.includes(file.database) && drainer.isDue(file));
  let drained = 0;
  try {
    for (let files = await due(); files.length > 0; files = await due()) {
      const count = await drainer.drain(files);
      drained += count;
      // Another process has the first file, or had it a moment ago.
      if (count === 0) await sleep(100);
    }
    await deps.traffic.flush();
  } finally {
    drainer.stop();
    console.log(`Requests drained from ${dir} into "${store.db.databaseName}": ${drained}.`);
  }

  const left = (await listSegments(dir)).map(({ database, state }) => {
    if (state === 'damaged')
      return 'Damaged records are left in *.damaged. Have them resent, or reconcile, then delete those.';
    if (databases.includes(database))
      return state === 'held'
        ? 'Requests that could not be stored are left in *.held. The cause is above.'
        : 'Files that could not be read are left. The cause is above.';
    return (
      `Files for another database (${database}) are left. Run this with its MONGODB_URI. ` +
      `If this one has taken its place, add: --from ${database}`
    );
  });
  if (left.length > 0) throw new Error([...new Set(left)].join('\n'));
}
