import { Metrics } from '../../src/metrics/metrics';
import { daysBetween, Model, shift } from './model';

export const TODAY = '2020-05-20';
/** They straddle the edge between two shards. */
export const USERS = Array.from({ length: 15 }, (_, index) => 999_992 + index);
export const NEWCOMER = 77;
export const YESTERDAY = shift(TODAY, -1);
export const LAST_WEEK = shift(TODAY, -5);
const FIRST_DAY = shift(TODAY, -44);

const REPORTS = ['active', 'lifecycle', 'retention', 'stickiness'];
const RANGES = [TODAY, YESTERDAY].map((to) => ({ from: shift(to, -11), to }));
const SEGMENTS = [
  { match: 'ever' },
  ...RANGES.flatMap((range) => [
    range,
    { ...range, match: 'first' },
    { ...range, minDays: 3 },
    { not: range },
  ]),
];

export const dayKeyOf = (day) => `user:view:${day.replaceAll('-0', '-')}`;

/** A service and a model that hold the same history, and a list of questions to put to both again and again. */
export class Repeater {
  model = new Model(TODAY);

  /** The regulars come every day, and should lie in different shards. */
  constructor(
    readonly service,
    private readonly regulars,
  ) {}

  /** Each of the users joins on another day, and has another rhythm. */
  static async withHistory(service, users = USERS) {
    const repeater = new Repeater(service, [users[0], users.at(-1)]);
    for (const [index, day] of daysBetween(FIRST_DAY, TODAY).entries()) {
      const active = users.filter((_, rank) => rank * 3 <= index && (index + rank) % (2 + (rank % 4)) === 0);
      await repeater.record([...repeater.regulars, ...active], day);
    }
    await service.tick();
    await repeater.keepAnswers();
    return repeater;
  }

  async record(ids, day, event = 'view', through = this.service) {
    await through.record(ids, day, event);
    this.model.record(ids, day, event);
  }

  /** Asks twice with a change of today in between, after which both counts and bitmaps are kept. */
  async keepAnswers() {
    await this.compare();
    for (const id of this.regulars) await this.service.delete(`/v1/users/${id}/days/${TODAY}`);
    await this.record(this.regulars, TODAY);
    await this.compare();
  }

  async compare() {
    const { service, model } = this;
    const reports = RANGES.flatMap((range) => [
      ...REPORTS.map((name) => [name, range]),
      ['active', { ...range, window: 7 }],
    ]);
    const answers = await Promise.all([
      ...SEGMENTS.map(async (segment) => [segment, await service.countSegment(segment)]),
      ...reports.map(async ([name, query]) => [name, query, await service.ask(`/v1/reports/${name}`, query)]),
    ]);
    expect(answers).toMatchObject([
      ...SEGMENTS.map((segment) => [segment, model.segment(segment).size]),
      ...reports.map(([name, query]) => [name, query, model[name](query)]),
    ]);
  }

  /** Compares, and gives the hits and misses that this took. */
  compareAndCount() {
    return cacheUseDuring(this.service, () => this.compare());
  }
}

/** Reads a metric without a scrape, which asks a question of its own. */
export const samplesOf = async (service, metric) => (await service.app.get(Metrics)[metric].get()).values;

export async function cacheUseOf(service) {
  const [[hits], [misses]] = [await samplesOf(service, 'cacheHits'), await samplesOf(service, 'cacheMisses')];
  return { hits: hits.value, misses: misses.value };
}

export async function cacheUseDuring(service, work) {
  const before = await cacheUseOf(service);
  await work();
  const after = await cacheUseOf(service);
  return { hits: after.hits - before.hits, misses: after.misses - before.misses };
}
