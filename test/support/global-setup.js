import { MongoClient } from 'mongodb';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installSdks } from '../sdks/install.js';

/** A folder of ES modules that has this package, where Node loads a config without compiling it first. */
function installIn(folder) {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  symlinkSync(process.cwd(), join(folder, 'node_modules/hookkeep'));
  return folder;
}

/** Builds the package, which the tests that run real processes need, and starts one mongod for all tests. */
export default async function setup({ provide }) {
  installSdks();
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
  const { startEmbedded } = await import('../../dist/src/local-db/embedded.js');
  const scratch = mkdtempSync(join(tmpdir(), 'hookkeep-test-'));
  const database = await startEmbedded(join(scratch, 'database'));
  // mongod keeps the files of a dropped database until a checkpoint after this window.
  const client = new MongoClient(database.uri);
  await client.db('admin').command({ setParameter: 1, minSnapshotHistoryWindowInSeconds: 1 });
  await client.db('admin').command({ setParameter: 1, diagnosticDataCollectionEnabled: false });
  await client.close();
  // Node reads that file at every start, and the tests reach nothing but loopback.
  delete process.env.NODE_EXTRA_CA_CERTS;
  provide('mongoUri', database.uri);
  provide('scratch', scratch);
  provide('installed', installIn(join(scratch, 'installed')));

  return async () => {
    await database.stop();
    rmSync(scratch, { recursive: true, force: true });
  };
}
