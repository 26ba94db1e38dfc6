import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{js,ts}'],
    globalSetup: ['test/support/global-setup.js'],
    reporters: ['default', './test/support/time-reporter.js'],
    // Most tests wait on real processes and a real database; these only bound a hang.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 45_000, interval: 50 } },
    maxWorkers: 4,
    isolate: false,
    // Node loads what is built by itself, once for each worker.
    server: { deps: { external: [/\/dist\/(bundle|src|providers)\//] } },
    setupFiles: ['test/support/each-file.js'],
    unstubEnvs: true,
    restoreMocks: true,
  },
});
