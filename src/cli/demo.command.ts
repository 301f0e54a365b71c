import type { INestApplicationContext } from '@nestjs/common';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RollupAnswerService } from '../analytics/rollups/rollup-answer.service';
import { Calendar } from '../calendar/calendar';
import { Settings } from '../config/settings';
import { readSettings, type Variables } from '../config/settings-reader';
import { grouped } from '../errors';
import { RollupService } from '../rollup/rollup.service';
import { SavedService } from '../saved/saved.service';
import { checkExposure } from '../server/access-policy';
import { Recorder } from '../store';
import type { UserId } from '../users/user-ids';
import { DEMO_TRAITS } from './demo-people';
import { simulate } from './demo-simulation';
import { withCore, withRedis } from './lifetime';
import { withProgress } from './progress';
import { serve } from './serve.command';

const SAVED_SEGMENT = {
  name: 'regulars',
  description: 'Active on at least 10 of the last 30 days',
  segment: { from: '-30d', to: 'yesterday', minDays: 10 },
  rollup: true,
};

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
    const settings = readSettings({ ...Object.fromEntries(withoutRedis), DATA_DIR: directory });
    checkExposure(settings);
    await withRedis(settings, async () => {
      await withCore(settings, async (services) => {
        await recordSimulation(services, options, stop);
        await services.get(SavedService).saveSegment(SAVED_SEGMENT);
        await showRollups(services);
      });
      await serve(settings, stop);
    });
  } finally {
    await rm(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function recordSimulation(
  services: INestApplicationContext,
  { users, days, seed }: DemoOptions,
  stop: AbortSignal,
): Promise<void> {
  const { defaultEvent, userIds, idBase } = services.get(Settings);
  const [recorder, today] = [services.get(Recorder), services.get(Calendar).today()];
  const idOf = (user: number): UserId => (userIds === 'string' ? `user-${user}` : idBase + user);

  let visits = 0;
  await withProgress('Simulating', days + 1, async (advance) => {
    for (const { day, visitors, newcomers, activators, buyers } of simulate(
      users,
      { from: today - days, to: today },
      seed,
    )) {
      stop.throwIfAborted();
      await recorder.record(defaultEvent, day, visitors.map(idOf));
      const ids = newcomers.map(({ user }) => idOf(user));
      await recorder.record('signup', day, ids);
      await recorder.record('activate', day, activators.map(idOf));
      await recorder.record('purchase', day, buyers.map(idOf));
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
      `They have the traits ${DEMO_TRAITS.join(', ')}, and go from signup to activate to purchase.\n`,
  );
}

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
