// Imports run down. docs/architecture.md has the same layers, and scripts/check-lua-includes.mjs holds Lua to them.
const basics = ['calendar', 'config', 'abort', 'errors', 'lists', 'queue', 'retry', 'timers', 'turns'];
const belowStore = ['users', 'evaluator', 'sets', 'redis', 'metrics', ...basics];
const belowKinds = ['store/base', ...belowStore];
const belowFeatures = ['operations', 'store/index', ...belowStore];
const features = [
  'login',
  'analytics',
  'rollup',
  'traits',
  'saved',
  'pins',
  'import',
  'removal',
  'properties',
  'observability',
];
const belowDoors = ['core\\.module', ...features, ...belowFeatures];
const kinds = (...names) => [
  ...['kind', 'copier', ...names].map((name) => `store/kinds/${name}`),
  ...belowKinds,
];

/** What each folder or file of src may import, beside itself. */
const allowed = {
  cli: ['server', ...belowDoors],
  server: ['dashboard/dashboard\\.module', ...belowDoors],
  testing: ['embed', 'client/index', 'redis', ...basics],
  embed: ['client/index', 'core\\.module', 'operations', 'redis', ...basics],
  'core\\.module': belowDoors,
  dashboard: ['client/index'],
  'dashboard/app': ['client/index'],
  client: [],

  saved: ['analytics', 'rollup', ...belowFeatures],
  traits: ['analytics', 'import', ...belowFeatures],
  rollup: ['analytics', ...belowFeatures],
  login: ['properties', ...belowFeatures],
  import: ['properties', ...belowFeatures],
  analytics: belowFeatures,
  properties: belowFeatures,
  pins: belowFeatures,
  removal: belowFeatures,
  observability: belowFeatures,
  operations: ['metrics', ...basics],

  store: belowStore,
  'store/work': ['store/kinds', ...belowKinds],
  'store/kinds': belowKinds,
  'store/kinds/derived': kinds('days', 'packed', 'earlier', 'saved-segments'),
  'store/kinds/earlier': kinds('days', 'packed'),
  'store/kinds/packed': kinds('days'),
  'store/kinds/days': kinds('recent'),
  'store/kinds/recent': kinds(),
  'store/kinds/traits': kinds(),
  'store/base': belowStore,

  evaluator: ['sets', 'redis', ...basics],
  users: basics,
  sets: basics,
  redis: basics,
  metrics: [],
  [`(${basics.join('|')})`]: basics,
  config: ['errors'],
};

module.exports = {
  forbidden: [
    ...Object.entries(allowed).map(([folder, others]) => ({
      name: `imports-run-down-from-${folder}`,
      severity: 'error',
      from: { path: `^src/${folder}[/.]` },
      to: { path: '^src/', pathNot: `^src/(${[folder, ...others].join('|')})[/.]` },
    })),
    {
      name: 'the-store-has-one-door',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/store/' },
      to: { path: '^src/store/', pathNot: '^src/store/index\\.ts$' },
    },
    {
      name: 'the-core-knows-no-http',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/(server|cli|operations/http)/|\\.controller\\.ts$' },
      to: { path: '^src/(server|operations/http)/|\\.controller\\.ts$' },
    },
    {
      name: 'the-client-is-one-file-once-built',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/client/' },
      to: { path: '^src/client/', pathNot: '^src/client/index\\.ts$' },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
  ],
  options: { includeOnly: '^src/', tsPreCompilationDeps: true },
};
