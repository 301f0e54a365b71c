import type { Calendar } from '../../calendar/calendar';
import type { Clock } from '../../calendar/clock';
import type { Settings } from '../../config/settings';
import type { Evaluator } from '../../evaluator/evaluator';
import type { Metrics } from '../../metrics/metrics';
import type { RedisConnection } from '../../redis/connection';
import type { SliceReader } from '../../redis/slices';
import { Layout } from '../../users/layout';
import { IntegerIds, type UserIds } from '../../users/user-ids';
import { ExistingKeys } from './adoption/existing-keys';
import { Catalog } from './catalog/catalog';
import { Scanner } from './catalog/scanner';
import { Shards } from './catalog/shards';
import { ClockWatch } from './clock-watch';
import { Dictionary } from './dictionary/dictionary';
import { DictionaryEntries } from './dictionary/entries';
import { FirstRepair } from './first-repair';
import { FormatRecord } from './format/format-record';
import { Journal } from './journal';
import { Keys } from './keys';
import { Writer } from './write';

/** What the store is given. */
interface Surroundings {
  redis: RedisConnection;
  slices: SliceReader;
  evaluator: Evaluator;
  settings: Settings;
  clock: Clock;
  calendar: Calendar;
  metrics: Metrics;
}

/** What every kind, and all work on them, stands on. */
export interface Base extends Surroundings {
  keys: Keys;
  layout: Layout;
  shards: Shards;
  catalog: Catalog;
  scanner: Scanner;
  format: FormatRecord;
  existing: ExistingKeys;
  /** One of the next two, by `USER_IDS`. */
  userIds: UserIds;
  integerIds: IntegerIds;
  dictionary: Dictionary;
  writer: Writer;
  journal: Journal;
  clockWatch: ClockWatch;
  firstRepair: FirstRepair;
}

export function openBase(surroundings: Surroundings): Base {
  const { redis, settings, clock, calendar } = surroundings;
  const [keys, layout] = [new Keys(settings), new Layout(settings)];
  const shards = new Shards(redis, keys, layout);
  const catalog = new Catalog(redis, keys, shards, settings);
  const scanner = new Scanner(keys, shards, catalog);
  const format = new FormatRecord(redis, keys, shards, settings);
  const integerIds = new IntegerIds(settings, layout);
  const dictionary = new Dictionary(
    redis,
    new DictionaryEntries(redis, keys, layout, settings),
    keys,
    layout,
  );
  const journal = new Journal(redis, keys);
  return {
    ...surroundings,
    keys,
    layout,
    shards,
    catalog,
    scanner,
    format,
    existing: new ExistingKeys(redis, keys, catalog, scanner, format, settings),
    userIds: settings.userIds === 'string' ? dictionary : integerIds,
    integerIds,
    dictionary,
    writer: new Writer(redis, format, shards, dictionary),
    journal,
    clockWatch: new ClockWatch(redis, journal, clock, calendar, settings),
    firstRepair: new FirstRepair(),
  };
}
