import type { INestApplicationContext } from '@nestjs/common';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RollupAnswerService } from '../analytics/rollups/rollup-answer.service';
import { Calendar } from '../calendar/calendar';
import { MS_PER_HOUR, MS_PER_MINUTE } from '../calendar/day';
import { hourAt, minuteAt, type Span, spansBetween } from '../calendar/span';
import { LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { readSettings, type Variables } from '../config/settings-reader';
import { grouped } from '../errors';
import { PinService } from '../pins/pin.service';
import { RollupService } from '../rollup/rollup.service';
import { SavedService } from '../saved/saved.service';
import { checkExposure } from '../server/access-policy';
import { Recorder, type Visits } from '../store';
import type { UserId } from '../users/user-ids';
import { FIRST_STEPS, PLATFORMS } from './demo-people';
import { DEMO_TRAITS, simulate, type SimulatedDay } from './demo-simulation';
import { withCore, withRedis } from './lifetime';
import { withProgress } from './progress';
import { serve } from './serve.command';

const SAVED_SEGMENT = {
  name: 'regulars',
  description: 'Active on at least 10 of the last 30 days',
  segment: { from: '-30d', to: 'yesterday', minDays: 10 },
  rollup: true,
};

const PINS = {
  'Daily users by platform': 'from=-29d&byProperty=platform',
  'Weekly active workspaces': 'from=-29d&window=7&unit=workspace',
  'Signup to purchase': 'view=funnel&from=-29d&steps=signup&steps=activate&steps=purchase&attempts=any',
  'Weekly retention': 'view=retention&from=-55d&period=week',
  'Onboarding test': 'view=experiment&event=signup&from=-29d&arms=onboarding&goal=activate',
  'Largest workspaces': 'view=accounts&from=-29d&accounts=workspace',
};

/** Enough for today and the whole week before it. */
const RECENT_HOURS = '192';

export interface DemoOptions {
  users: number;
  /** How many days before today have visits; today has some too. */
  days: number;
  seed: number;
}

/** Serves made-up visits from a temporary Redis, so that they never reach real data. */
export async function runDemo(variables: Variables, options: DemoOptions, stop: AbortSignal): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'rollcall-demo-'));
  try {
    const withoutRedis = Object.entries(variables).filter(([name]) => !name.startsWith('REDIS_'));
    const settings = readSettings({ RECENT_HOURS, ...Object.fromEntries(withoutRedis), DATA_DIR: directory });
    checkExposure(settings);
    await withRedis(settings, async () => {
      await withCore(settings, async (services) => {
        const today = await recordSimulation(services, options, stop);
        await services.get(SavedService).saveSegment(SAVED_SEGMENT);
        for (const [name, query] of Object.entries(PINS))
          await services.get(PinService).createPin({ name, query });
        await showRollups(services);
        await whileUsersAreOnline(services, today, () => serve(settings, stop));
      });
    });
  } finally {
    await rm(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Returns the last day, which is today. */
async function recordSimulation(
  services: INestApplicationContext,
  { users, days, seed }: DemoOptions,
  stop: AbortSignal,
): Promise<SimulatedDay> {
  const [settings, recorder] = [services.get(Settings), services.get(Recorder)];
  const [spans, today] = [recentSpans(services), services.get(Calendar).today()];

  let visits = 0;
  let latest!: SimulatedDay;
  await withProgress('Simulating', days + 1, async (advance) => {
    for (latest of simulate(users, { from: today - days, to: today }, seed)) {
      const { day, visitors, newcomers, activators, buyers, firstSteps, isOn } = latest;
      stop.throwIfAborted();
      const signups = newcomers.map(({ user }) => user);
      const events = [
        [settings.defaultEvent, visitors],
        ['signup', signups],
        ['activate', activators],
        ['purchase', buyers],
        ...firstSteps,
      ] as const;
      const idsOf = (some: number[]): Pick<Visits, 'size' | 'ids'> => ({
        size: some.length,
        ids: () => some.map((user) => idOf(user, settings)),
      });
      // As an import does it, which writes a property's old days packed at once.
      await recorder.recordAll(
        events.flatMap(([event, all]) => [
          { event, day, ...idsOf(all) },
          ...PLATFORMS.map((value) => ({
            event,
            day,
            onlyProperty: { name: 'platform', value },
            ...idsOf(all.filter((user) => isOn(user, value))),
          })),
        ]),
      );
      for (const span of spans.filter((one) => one.day === day)) await recordPresence(services, latest, span);
      const ids = signups.map((user) => idOf(user, settings));
      const traits = DEMO_TRAITS.map((name) => ({
        name,
        ids,
        values: newcomers.map((one) => one.traits[name]),
      }));
      await recorder.recordTraits(traits);
      visits += visitors.length;
      advance(1);
    }
  });
  console.log(
    `Simulated ${grouped(visits)} visits of ${grouped(users)} users, over ${days} days and today.\n` +
      `They have the traits ${DEMO_TRAITS.join(', ')}, and go from signup to activate to purchase.\n` +
      `On their first day, some also ${FIRST_STEPS.map(({ event }) => event).join(', ')}.\n` +
      `Each visit has the property platform: ${PLATFORMS.join(', ')}.\n`,
  );
  return latest;
}

/** The hours that the store keeps. Those that `online` can reach into come as minutes. */
function recentSpans(services: INestApplicationContext): Span[] {
  const [{ recentHours = 0 }, calendar] = [services.get(Settings), services.get(Calendar)];
  const [now, { zone }] = [calendar.now(), calendar];
  const { start } = hourAt(now - LIMITS.onlineMinutes * MS_PER_MINUTE, zone);
  return [
    ...spansBetween('hour', now - recentHours * MS_PER_HOUR, start - 1, zone),
    ...spansBetween('minute', start, now, zone),
  ];
}

/** Records who of a day's visitors is there in a minute or an hour. The first always is, so that a tiny demo has somebody online. */
async function recordPresence(
  services: INestApplicationContext,
  { visitors, visitorsDuring }: SimulatedDay,
  { day, start, unit }: Span,
): Promise<void> {
  const [settings, { zone }] = [services.get(Settings), services.get(Calendar)];
  const present = visitorsDuring(start + zone.offsetAt(start), unit === 'hour' ? MS_PER_HOUR : MS_PER_MINUTE);
  const ids = [...new Set([...visitors.slice(0, 1), ...present])].map((user) => idOf(user, settings));
  await services.get(Recorder).record(settings.defaultEvent, { day, time: start }, ids);
}

/** Lets a few of today's users come again each minute during some work. Until midnight, that changes no day's count. */
async function whileUsersAreOnline(
  services: INestApplicationContext,
  today: SimulatedDay,
  work: () => Promise<void>,
): Promise<void> {
  const calendar = services.get(Calendar);
  const visitAgain = (): Promise<void> =>
    recordPresence(services, today, minuteAt(calendar.now(), calendar.zone));
  await visitAgain();
  const timer = setInterval(() => void visitAgain().catch(console.error), MS_PER_MINUTE);
  await work().finally(() => clearInterval(timer));
}

const idOf = (user: number, { userIds, idBase }: Settings): UserId =>
  userIds === 'string' ? `user-${user}` : idBase + user;

async function showRollups(services: INestApplicationContext): Promise<void> {
  const answers = services.get(RollupAnswerService);
  for (const { name, from, to } of (await services.get(RollupService).runRollups()).rollups) {
    const [{ count }, { userIds }] = [
      await answers.countRollup({ name }),
      await answers.listRollup({ name }),
    ];
    console.log(`${name}: ${count} users (${from} to ${to})`);
    console.log(`  first ${userIds.length}: ${userIds.join(' ')}\n`);
  }
}
