import { setTimeout as sleep } from 'node:timers/promises';
import { USUAL_IDS } from './days.mjs';
import { randomBits } from './population.mjs';
import { timed } from './timing.mjs';

const PACED_VISITS = 1_000;
const PACE_MS = 2;

const random = randomBits();
export const anyId = () => (random() >>> 0) % USUAL_IDS;

/** Each visit leaves on time, whether or not the earlier ones have been answered. */
export async function pacedLatencies(api) {
  const visits = [];
  while (visits.length < PACED_VISITS) {
    visits.push(timed(() => api.post('/v1/logins', { userId: anyId() })));
    await sleep(PACE_MS);
  }
  return (await Promise.all(visits)).map((visit) => visit.ms);
}

/** The same, while each of some clients repeats its work without a pause. */
export async function latenciesBeside(api, clients, measure = pacedLatencies) {
  let isDone = false;
  const repeat = async (work) => {
    for (let round = 0; !isDone; round++) await work(round);
  };
  const [latencies] = await Promise.all([
    measure(api).finally(() => (isDone = true)),
    ...clients.map(repeat),
  ]);
  return latencies;
}
