import { forgetSecrets } from '../../src/telemetry/scrub.js';

// Test files share a process and its modules, so that these load and are compiled once.
forgetSecrets();
