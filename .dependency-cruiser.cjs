const base = ['abort', 'calendar', 'config', 'errors', 'lists', 'queue', 'retry', 'turns'];
const keys = ['layout', 'sets', ...base];
const storage = ['store', 'users', 'evaluator', 'redis', 'metrics', ...keys];
const feature = ['operations', ...storage];

/** What each folder of src may import, beside itself. */
const allowed = {
  login: feature,
  analytics: feature,
  rollup: ['analytics', ...feature],
  saved: ['analytics', 'rollup', ...feature],
  traits: ['analytics', 'import', ...feature],
  import: feature,
  removal: feature,
  reshard: storage,
  observability: feature,
  dashboard: ['client'],
  embed: ['client', 'core\\.module', 'operations', 'redis', ...base],
  client: [],
  operations: ['metrics', ...base],
  metrics: [],
  store: storage,
  users: ['redis', ...keys],
  evaluator: ['redis', ...keys],
  redis: base,
  layout: base,
  sets: base,
  calendar: base,
  config: ['errors'],
};

module.exports = {
  forbidden: [
    ...Object.entries(allowed).map(([folder, others]) => ({
      name: `import-direction-${folder}`,
      severity: 'error',
      from: { path: `^src/${folder}/` },
      to: { path: '^src/', pathNot: `^src/(${[folder, ...others].join('|')})[/.]` },
    })),
    {
      name: 'the-core-knows-no-http',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/(server|cli|operations/http)/|\\.controller\\.ts$' },
      to: { path: '^src/(server|operations/http)/|\\.controller\\.ts$' },
    },
    {
      name: 'dashboard-uses-only-the-client',
      severity: 'error',
      from: { path: '^src/dashboard/app/' },
      to: { path: '^src/', pathNot: '^src/(dashboard/app/|client/index\\.ts$)' },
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
