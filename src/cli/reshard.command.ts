import type { INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { Settings } from '../config/settings';
import { readSettings, type Variables } from '../config/settings.reader';
import { FoundationModule } from '../core.module';
import { grouped, SetupError } from '../errors';
import { Contents } from '../reshard/contents';
import { DestinationGuard } from '../reshard/destination.guard';
import { FlatSource } from '../reshard/flat.source';
import { ReshardModule } from '../reshard/reshard.module';
import { type Destination, Resharder, type Watcher } from '../store/work/copy';
import { RollupLock } from '../store/base/lock';
import { NEST_OPTIONS, withRedis } from './lifetime';
import { withProgress } from './progress';
import { destinationOf, inDestinationNames, type ReshardFlags } from './reshard.destination';
import { withStore } from './store.choice';

const watch: Watcher = (pass, items, work) => withProgress(pass, items, (advance) => work(() => advance(1)));

export async function runReshard(
  variables: Variables,
  flags: ReshardFlags,
  stop: AbortSignal,
): Promise<void> {
  const from = readSettings(variables);
  if (from.layout !== 'flat') {
    throw new SetupError(
      'The settings must name the source, with LAYOUT=flat; the flags name the destination',
    );
  }
  const to = destinationOf(variables, flags);
  await withStore(from, 'refuse', () =>
    withRedis(from, () =>
      withEnd('source', from, (sourceEnd) =>
        withEnd('destination', to, async (end) => {
          const source = sourceEnd.get(FlatSource);
          const destination: Destination = {
            copy: end.get(Contents),
            guard: end.get(DestinationGuard),
            lock: end.get(RollupLock),
          };
          const wasCopied = await new Resharder(source, destination, watch, stop).run();
          const [days, packed] = [await source.days(), await source.packedDays()];
          const events = new Set([...days, ...packed].map(({ event }) => event));
          const andPacked = packed.length > 0 ? ` and ${grouped(packed.length)} packed days` : '';
          console.log(
            `${wasCopied ? 'Copied and verified' : 'The destination already holds'} ${grouped(days.length)} ` +
              `day keys${andPacked} of ${[...events].sort().join(', ')}.\n` +
              `Serve them from the destination's Redis, with LAYOUT=sharded and KEY_PREFIX=${to.keyPrefix}`,
          );
          warn(await source.countExpiring(days));
        }),
      ),
    ),
  );
}

async function withEnd(
  name: string,
  settings: Settings,
  work: (end: INestApplicationContext) => Promise<void>,
): Promise<void> {
  const root = { module: ReshardModule, imports: [FoundationModule.register(settings)] };
  const end = await NestFactory.createApplicationContext(root, NEST_OPTIONS).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(
      `The ${name}: ${name === 'source' ? error.message : inDestinationNames(error.message)}`,
    );
  });
  try {
    await work(end);
  } finally {
    await end.close();
  }
}

function warn(expiringDays: number): void {
  console.error(
    'Warning: the flat data is still there, and erasing a user from the copy does not reach it. ' +
      'Delete it once you have switched.',
  );
  if (expiringDays === 0) return;
  console.error(`Warning: ${grouped(expiringDays)} of the day keys expire, and their copies do not.`);
}
