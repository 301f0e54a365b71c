import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { Clock } from '../../calendar/clock';
import { Settings } from '../../config/settings';
import { Evaluator } from '../../evaluator/evaluator';
import { Metrics } from '../../metrics/metrics';
import { RedisConnection } from '../../redis/connection';
import { SliceReader } from '../../redis/slices';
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

/** What every kind, and all work on them, stands on. */
@Injectable()
export class Base {
  readonly keys: Keys;
  readonly layout: Layout;
  readonly shards: Shards;
  readonly catalog: Catalog;
  readonly scanner: Scanner;
  readonly format: FormatRecord;
  readonly existing: ExistingKeys;
  readonly integerIds: IntegerIds;
  readonly dictionary: Dictionary;
  /** One of the last two, by `USER_IDS`. */
  readonly userIds: UserIds;
  readonly writer: Writer;
  readonly journal: Journal;
  readonly clockWatch: ClockWatch;
  readonly firstRepair = new FirstRepair();

  constructor(
    readonly redis: RedisConnection,
    readonly slices: SliceReader,
    readonly evaluator: Evaluator,
    readonly settings: Settings,
    readonly calendar: Calendar,
    readonly metrics: Metrics,
    clock: Clock,
  ) {
    const keys = (this.keys = new Keys(settings));
    const layout = (this.layout = new Layout(settings));
    this.shards = new Shards(redis, keys, layout);
    this.catalog = new Catalog(redis, keys, this.shards, settings);
    this.scanner = new Scanner(keys, this.shards, this.catalog);
    this.format = new FormatRecord(redis, keys, this.shards, settings, calendar);
    this.existing = new ExistingKeys(redis, keys, this.catalog, this.scanner, this.format, settings);
    this.integerIds = new IntegerIds(settings, layout);
    this.dictionary = new Dictionary(
      redis,
      new DictionaryEntries(redis, keys, layout, settings),
      keys,
      layout,
    );
    this.userIds = settings.userIds === 'string' ? this.dictionary : this.integerIds;
    this.writer = new Writer(redis, this.format, this.shards, this.dictionary);
    this.journal = new Journal(redis, keys);
    this.clockWatch = new ClockWatch(redis, this.journal, clock, calendar, settings);
  }
}
