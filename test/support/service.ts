import { SchedulerRegistry } from '@nestjs/schedule';
import { Test } from '@nestjs/testing';
import { randomUUID } from 'node:crypto';
import { Clock } from '../../src/calendar/clock';
import { readLogLevel } from '../../src/config/settings.reader';
import { readSettings } from '../../src/config/settings.reader';
import { PinoLogger } from '../../src/observability/pino.logger';
import { createAdapter, HTTP_APP_OPTIONS, setUpHttp } from '../../src/server/http.setup';
import { RollupScheduler } from '../../src/rollup/rollup.scheduler';
import { ServerModule } from '../../src/server/server.module';
import { FirstRepair } from '../../src/store/catalog/first.repair';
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
  constructor(
    url,
    readonly app,
    readonly clock,
    /** Each line of the log, parsed. Nest has one logger for a process: the latest service's. */
    readonly logLines,
    key?,
  ) {
    super(url, key);
  }

  /** `variables` are settings, as in the environment. Its own calls use the first of `ADMIN_KEYS`. */
  static async start(variables, clock?) {
    const service = await Service.open(variables, clock);
    // The first run would otherwise race the test.
    await service.app.get(FirstRepair).wait();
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
    schedule.getIntervals().forEach((name) => schedule.deleteInterval(name));
    schedule.getCronJobs().forEach((job) => job.stop());
    const url = (await app.getUrl()) + settings.basePath;
    return new Service(url, app, clock, logLines, settings.accessKeys.admin[0]);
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

  /** What the schedule does every few seconds: builds the rollups and summaries that are due. */
  async tick() {
    // The first call may only join a run that began before the test's last write.
    for (let run = 0; run < 2; run++) await this.app.get(RollupScheduler).check();
  }

  stop() {
    return this.app.close();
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
