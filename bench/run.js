import { program } from 'commander';
import { cpus } from 'node:os';
import { bulk } from './bulk.js';
import { crowding } from './crowding.js';
import { encryption } from './encryption.js';
import { endpoints } from './endpoints.js';
import { forwarding, handling, oneResource, pull, steps, workers } from './handling.js';
import { endToEnd, intake } from './intake.js';
import { idle, latency } from './latency.js';
import { migration } from './migration.js';
import { million } from './million.js';
import { reconcile } from './reconcile.js';
import { closeRig } from './rig.js';
import { search } from './search.js';
import { spool } from './spool.js';
import { tenants } from './tenants.js';

/** Each gives rows of measure and result. */
const BENCHMARKS = {
  intake,
  encryption,
  handling,
  'one-resource': oneResource,
  steps,
  workers,
  latency,
  'end-to-end': endToEnd,
  forwarding,
  pull,
  reconcile,
  idle,
  million,
  migration,
  bulk,
  crowding,
  search,
  spool,
  tenants,
  endpoints,
};

program.argument('[benchmarks...]', Object.keys(BENCHMARKS).join(', ')).parse();
process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143));

const rows = [];
try {
  for (const name of program.args.length > 0 ? program.args : Object.keys(BENCHMARKS)) {
    if (!BENCHMARKS[name]) throw new Error(`There is no benchmark named ${name}.`);
    console.error(name);
    rows.push(...(await BENCHMARKS[name]()));
  }
} finally {
  console.log(`\nNode ${process.version}, ${cpus().length} × ${cpus()[0].model}\n`);
  console.log('| Measure | Result |\n|---|---|');
  for (const [measure, result] of rows) console.log(`| ${measure} | ${result} |`);
  await closeRig();
}
