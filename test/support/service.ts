import { SchedulerRegistry } from '@nestjs/schedule';
import { Test } from '@nestjs/testing';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { Clock } from '../../src/calendar/clock';
import { readLogLevel } from '../../src/config/settings-reader';
import { readSettings } from '../../src/config/settings-reader';
import { PinoLogger } from '../../src/observability/pino-logger';
import { createAdapter, HTTP_APP_OPTIONS, setUpHttp } from '../../src/server/http-setup';
import { ServerModule } from '../../src/server/server.module';
import { Api } from './api';
import { TestRedis } from './redis';

export const NOW = '2020-05-20T12:00:00Z';

export class TestClock extends Clock {
  private jumped = 0;

  constructor(private time = NOW) {
    super();
  }

  now() {
    return Date.parse(this.time);
  }

  offset() {
    return this.jumped;
  }

  /** Lets time pass. */
  set(time) {
    this.time = time;
  }

  /** Sets the clock while no time passes. */
  jump(time) {
    this.jumped += Date.parse(time) - this.now();
    this.time = time;
  }
}

/** The real app in this process, on a clock that the test sets. */
export class Service extends Api {
  private ticks = Promise.resolve();

  constructor(
    url,
    readonly app,
    readonly clock,
    /** Each line of the log, parsed. Nest has one logger for a process: the latest service's. */
    readonly logLines,
    /** The callbacks of its intervals, which no timer calls any more. */
    private readonly intervals,
    key?,
  ) {
    super(url, key);
  }

  /** `variables` are settings, as in the environment. Its own calls use the first of `ADMIN_KEYS`. */
  static async start(variables, clock?) {
    const service = await Service.open(variables, clock);
    // The first run would otherwise race the test.
    await service.untilRepaired(readSettings(variables).accessKeys);
    return service;
  }

  /** As `start`, but the repair may still be running. */
  static async open(variables, clock = new TestClock()) {
    const settings = readSettings(variables);
    const logLines = [];
    const destination = { write: (line) => logLines.push(JSON.parse(line)) };
    const module = await Test.createTestingModule({ imports: [ServerModule.register(settings)] })
      .setLogger(new PinoLogger(readLogLevel(variables, 'info'), destination))
      .overrideProvider(Clock)
      .useValue(clock)
      .compile();
    const app = module.createNestApplication(createAdapter(settings), HTTP_APP_OPTIONS);
    try {
      setUpHttp(app, settings);
      await app.listen(0, '127.0.0.1');
    } catch (error) {
      await app.close();
      throw error;
    }
    // The real timers would run the rollups at moments that the test did not choose.
    const schedule = app.get(SchedulerRegistry);
    const intervals = schedule.getIntervals().map((name) => schedule.getInterval(name)._onTimeout);
    schedule.getIntervals().forEach((name) => schedule.deleteInterval(name));
    schedule.getCronJobs().forEach((job) => job.stop());
    const url = (await app.getUrl()) + settings.basePath;
    return new Service(url, app, clock, logLines, intervals, settings.accessKeys.admin[0]);
  }

  /** The log as `level: message`, without the lines of requests that were served or refused. */
  get logs() {
    return this.logLines
      .filter(({ requestId, level }) => !requestId || level === 'error')
      .map(({ level, msg, error }) => `${level}: ${error ?? msg}`);
  }

  /** The samples of `/metrics`, by name and labels as they are written there. */
  async metrics() {
    const samples = (await this.ask('/metrics')).matchAll(/^(\w.*) (\S+)$/gm);
    return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
  }

  get midnightJob() {
    const [job] = this.app.get(SchedulerRegistry).getCronJobs().values();
    return job;
  }

  /** What the schedule does at midnight and every few seconds: builds the rollups and summaries that are due. */
  async tick() {
    const job = Object.assign(this.midnightJob, { waitForCompletion: true });
    // The first call may only join a run that began before the test's last write. They take turns,
    // since a job that is running ignores a call.
    for (let run = 0; run < 2; run++) await (this.ticks = this.ticks.then(() => job.fireOnTick()));
  }

  /** Runs each of its intervals once, such as that which warms the cache. */
  async runIntervals() {
    for (const callback of this.intervals) await callback();
  }

  stop() {
    return this.app.close();
  }

  /**
   * Asks for the events, which wait for the repair. The request leaves no connection open and is taken out
   * of the log, but `/metrics` counts it. Where only writers have a key, it is refused at once.
   */
  private async untilRepaired({ admin, read }) {
    const requestId = randomUUID();
    const headers = { 'x-request-id': requestId, authorization: `Bearer ${admin[0] ?? read[0]}` };
    const [reply] = await once(get(`${this.url}/v1/events`, { headers, agent: false }), 'response');
    await text(reply);
    const line = this.logLines.findIndex((line) => line.requestId === requestId);
    if (line >= 0) this.logLines.splice(line, 1);
  }
}

/**
 * Gives a spec file its own Redis, emptied after each test. `start` boots a service on it, which is
 * stopped after the test; `startShared`, called in `beforeAll`, boots one whose data outlives tests.
 */
export function useRedis(options = {}) {
  const [perTest, shared] = [[], []];
  const boot = async (list, variables, clock) => {
    list.push(await Service.start({ REDIS_URL: fixture.redis.url, ...variables }, clock));
    return list.at(-1);
  };
  const stopAll = (list) => Promise.all(list.splice(0).map((service) => service.stop()));
  const fixture = {
    redis: undefined as TestRedis,
    start: (variables = {}, clock?): Promise<Service> => boot(perTest, variables, clock),
    startShared: (variables = {}, clock?): Promise<Service> =>
      boot(
        shared,
        { REDIS_URL: `${fixture.redis.url}/1`, KEY_PREFIX: `${randomUUID()}:`, ...variables },
        clock,
      ),
    /** Stops this test's services, as before a restart. */
    stopServices: () => stopAll(perTest),
  };
  beforeAll(async () => {
    fixture.redis = await TestRedis.start(options);
  });
  afterEach(async () => {
    await stopAll(perTest);
    await fixture.redis.client.flushdb();
  });
  afterAll(async () => {
    await stopAll(shared);
    await fixture.redis.stop();
  });
  return fixture;
}
