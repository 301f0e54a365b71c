// What the benchmark asks Rollcall about a window. Answers are plain numbers, which peers must match.
export const QUESTIONS = {
  users: {
    work: 'Users in 30 days',
    ask: async (api, { range }) => (await api.get('/v1/active/count', range)).count,
  },
  retention: {
    work: '30 x 30 retention, new users',
    ask: (api, window) => retainedCounts(api, window, 'new'),
  },
  activeRetention: {
    work: '30 x 30 retention, active users',
    ask: (api, window) => retainedCounts(api, window, 'active'),
  },
  stickiness: {
    work: 'Stickiness of 30 days',
    ask: async (api, { range }) =>
      (await api.get('/v1/reports/stickiness', range)).buckets.map(({ count }) => count),
  },
};

async function retainedCounts(api, { range }, cohort) {
  const { cohorts } = await api.get('/v1/reports/retention', { ...range, cohort });
  return cohorts.map(({ retained }) => retained.map(({ count }) => count));
}
