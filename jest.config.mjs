export default {
  roots: ['test'],
  testRegex: '\\.spec\\.ts$',
  testTimeout: 60_000,
  // The tests often wait for Redis or a process, so two cores keep three workers busy.
  maxWorkers: 3,
  // Jest's sandbox makes each use of a global slow, unless it is listed here.
  sandboxInjectedGlobals: [
    'Array',
    'Function',
    'JSON',
    'Math',
    'Number',
    'Object',
    'Reflect',
    'String',
    'Uint8Array',
  ],
  transform: {
    '\\.[jt]s$': [
      'ts-jest',
      { tsconfig: { allowJs: true, esModuleInterop: true, module: 'commonjs', moduleResolution: 'node10' } },
    ],
  },
  // Swagger UI's file server needs content-disposition, which is published as ESM only.
  transformIgnorePatterns: ['/node_modules/(?!(.*/)?content-disposition/)'],
};
