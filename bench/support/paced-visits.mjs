import { setTimeout as sleep } from 'node:timers/promises';
import { USUAL_IDS } from './days.mjs';
import { randomBits } from './population.mjs';
import { ms, printRow } from './table.mjs';
import { median, percentile, timed } from './timing.mjs';

const PACED_VISITS = 1_000;
const PACE_MS = 2;
const ROUNDS = 5;

const random = randomBits();
export const anyId = () => (random() >>> 0) % USUAL_IDS;

/** Each visit leaves on time, whether or not the earlier ones have been answered. */
export async function pacedLatencies(api, isEnough = (sent) => sent >= PACED_VISITS) {
  const visits = [];
  while (!isEnough(visits.length)) {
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

/** The same, for as long as some work takes. Also gives its answer and its time. */
export async function latenciesDuring(api, work) {
  let isDone = false;
  const [latencies, result] = await Promise.all([
    pacedLatencies(api, () => isDone),
    timed(work).finally(() => (isDone = true)),
  ]);
  return { ...result, latencies };
}

/** The 99th percentile of each of several rounds. Their median ignores a stall that the machine caused in one. */
async function percentilesOfRounds(api) {
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(percentile(await pacedLatencies(api), 0.99));
  return rounds;
}

const withRange = (rounds) =>
  `${ms(median(rounds))} (${ms(Math.min(...rounds))} to ${ms(Math.max(...rounds))})`;

/** Prints a row for each kind of work. `works` has the clients that repeat it, by its name. */
export async function printLatencies(api, works) {
  await pacedLatencies(api);

  // Before any work, whose aftermath would count as idle time.
  const idle = await percentilesOfRounds(api);
  for (const [name, clients] of Object.entries(works)) {
    const busy = await latenciesBeside(api, clients, percentilesOfRounds);
    printRow({
      work: `99th percentile beside ${name}`,
      rollcall: withRange(busy),
      beside: `Idle: ${withRange(idle)}`,
      result: median(busy) / median(idle),
    });
  }
}
