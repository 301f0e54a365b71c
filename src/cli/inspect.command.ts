import type { Settings } from '../config/settings';
import { FoundationModule } from '../core.module';
import { counted } from '../errors';
import { RedisConnection } from '../redis/connection';
import { type Survey, surveyKeys } from '../store';
import { withModule, withRedis } from './lifetime';
import { withStore } from './store-choice';

const MAX_LISTED_EVENTS = 30;

/** It does not open the store, so that any settings can be tried, whatever the data was stored with. */
export function runInspect(settings: Settings): Promise<void> {
  const root = FoundationModule.register(settings);
  return withStore(settings, 'refuse', () =>
    withRedis(settings, () =>
      withModule(root, async (services) =>
        print(await surveyKeys(services.get(RedisConnection), settings), settings),
      ),
    ),
  );
}

function print({ summary, warnings, keysByEvent }: Survey, { adoptedEvents }: Settings): void {
  console.log(`A start would log: ${summary}`);
  const events = [...keysByEvent].sort(([, a], [, b]) => b - a);
  for (const [event, keys] of events.slice(0, MAX_LISTED_EVENTS)) {
    const unless = adoptedEvents.includes(event)
      ? ''
      : ', read only if ADOPT_EVENTS names it or Rollcall records it';
    console.log(`  ${event}: ${counted(keys, 'day key')}${unless}`);
  }
  if (events.length > MAX_LISTED_EVENTS)
    console.log(`  and ${events.length - MAX_LISTED_EVENTS} more events`);
  for (const warning of warnings) console.log(warning);
}
