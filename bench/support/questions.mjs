// What the benchmark asks Rollcall about a window. Answers are plain numbers, which peers must match.
export const QUESTIONS = {
  users: {
    work: 'Users in 30 days',
    ask: async (api, { range }) => (await api.get('/v1/active/count', range)).count,
  },
  retention: {
    work: '30 x 30 retention, new users',
    ask: (api, { range }) => retainedCounts(api, { ...range, cohort: 'new' }),
  },
  activeRetention: {
    work: '30 x 30 retention, active users',
    ask: (api, { range }) => retainedCounts(api, { ...range, cohort: 'active' }),
  },
  stickiness: {
    work: 'Stickiness of 30 days',
    ask: async (api, { range }) =>
      (await api.get('/v1/reports/stickiness', range)).buckets.map(({ count }) => count),
  },
};

export async function retainedCounts(api, query) {
  const { cohorts } = await api.get('/v1/reports/retention', query);
  return cohorts.map(({ retained }) => retained.map(({ count }) => count));
}
