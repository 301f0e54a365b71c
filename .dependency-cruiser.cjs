const base = ['calendar', 'config', 'errors', 'lists'];
const storage = ['store', 'users', 'bitmap', 'redis', 'metrics', ...base];

/** What each folder of src may import, beside itself. */
const allowed = {
  login: ['http', ...storage],
  analytics: ['http', ...storage],
  rollup: ['http', ...storage],
  health: ['http', ...storage],
  dashboard: ['http', 'client'],
  client: [],
  http: ['metrics', ...base],
  store: storage,
  users: ['bitmap', 'redis', ...base],
  bitmap: ['redis', ...base],
  redis: base,
  metrics: base,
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
      name: 'services-know-no-http',
      severity: 'error',
      from: { path: '^src/(login|analytics|rollup)/', pathNot: '\\.(controller|dto|module)\\.ts$' },
      to: { path: '^src/http/|\\.(controller|dto)\\.ts$' },
    },
    {
      name: 'dashboard-uses-only-the-client',
      severity: 'error',
      from: { path: '^src/dashboard/app/' },
      to: { path: '^src/', pathNot: '^src/(dashboard/app/|client/index\\.ts$)' },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
  ],
  options: { includeOnly: '^src/', tsPreCompilationDeps: true },
};
