import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';

/** From a login to a query's deadline. */
export const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

// What is measured for the whole process: its memory and event loop, and the queries that share them.
const registry = new Registry();

export const querySeconds = new Histogram({
  name: 'rollcall_query_duration_seconds',
  help: 'How long queries ran, without their wait.',
  labelNames: ['kind'],
  buckets: SECONDS,
  registers: [registry],
});

export const queriesAdmitted = new Gauge({
  name: 'rollcall_queries',
  help: 'Queries that are running, or waiting for their turn.',
  labelNames: ['kind', 'state'],
  registers: [registry],
});

/** Node's own metrics sample all the time, so they start only once somebody reads them. */
export function processMetrics(): Registry {
  if (!registry.getSingleMetric('process_cpu_seconds_total')) collectDefaultMetrics({ register: registry });
  return registry;
}
