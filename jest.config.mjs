// `npm test` and `npm run test:slow` each name their suite. Without one, Jest runs any file that it is given.
const SUITES = { quick: '(?<!\\.slow)\\.spec\\.ts$', slow: '\\.slow\\.spec\\.ts$' };

export default {
  roots: ['test'],
  testRegex: SUITES[process.env.SUITE] ?? '\\.spec\\.ts$',
  testTimeout: 60_000,
  // The tests often wait for Redis or a process, so two cores keep three workers busy.
  maxWorkers: 3,
  // A worker with nothing left to do still needs more than Jest's half second to free its memory.
  // What a file leaves running is caught by the environment.
  workerGracefulExitTimeout: 10_000,
  testEnvironment: './test/support/jest/environment.cjs',
  runtime: './test/support/jest/runtime.cjs',
  transform: {
    '\\.(lua|wasm)$': './test/support/jest/assets.cjs',
    '\\.ts$': [
      'ts-jest',
      { tsconfig: { esModuleInterop: true, module: 'commonjs', moduleResolution: 'node10' } },
    ],
  },
};
