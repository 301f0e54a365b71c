import { NestFactory } from '@nestjs/core';
import type { Settings } from '../config/settings';
import { readSettings, type Variables } from '../config/settings-reader';
import { FoundationModule } from '../core.module';
import { grouped, SetupError } from '../errors';
import { CopyEnd, type CopyReport, reshard, StoreModule, type Watcher } from '../store';
import { NEST_OPTIONS, withRedis } from './lifetime';
import { withProgress } from './progress';
import { destinationOf, inDestinationNames, type ReshardFlags } from './reshard-destination';
import { withStore } from './store-choice';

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
      withEnd('source', from, (source) =>
        withEnd('destination', to, async (destination) =>
          print(await reshard(source, destination, watch, stop), to),
        ),
      ),
    ),
  );
}

async function withEnd(
  name: string,
  settings: Settings,
  work: (end: CopyEnd) => Promise<void>,
): Promise<void> {
  const root = { module: StoreModule, imports: [FoundationModule.register(settings)] };
  const end = await NestFactory.createApplicationContext(root, NEST_OPTIONS).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(
      `The ${name}: ${name === 'source' ? error.message : inDestinationNames(error.message)}`,
    );
  });
  try {
    await work(end.get(CopyEnd));
  } finally {
    await end.close();
  }
}

function print({ wasCopied, events, plainDays, packedDays, expiringDays }: CopyReport, to: Settings): void {
  const andPacked = packedDays > 0 ? ` and ${grouped(packedDays)} packed days` : '';
  console.log(
    `${wasCopied ? 'Copied and verified' : 'The destination already holds'} ${grouped(plainDays)} ` +
      `day keys${andPacked} of ${events.join(', ')}.\n` +
      `Serve them from the destination's Redis, with LAYOUT=sharded and KEY_PREFIX=${to.keyPrefix}`,
  );
  console.error(
    'Warning: the flat data is still there, and erasing a user from the copy does not reach it. ' +
      'Delete it once you have switched.',
  );
  if (expiringDays === 0) return;
  console.error(`Warning: ${grouped(expiringDays)} of the day keys expire, and their copies do not.`);
}
