import { Module } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { Clock } from '../calendar/clock';
import { Settings } from '../config/settings';
import { Evaluator } from '../evaluator/evaluator';
import { EvaluatorModule } from '../evaluator/evaluator.module';
import { Metrics } from '../metrics/metrics';
import { RedisConnection } from '../redis/connection';
import { SliceReader } from '../redis/slices';
import { Layout } from '../users/layout';
import { UserIds } from '../users/user-ids';
import { openBase } from './base/base';
import { Journal } from './base/journal';
import { Rollups } from './kinds/derived/rollups';
import { Snapshots } from './kinds/derived/snapshots';
import { Kinds } from './kinds/kinds';
import { SavedSegments } from './kinds/saved-segments';
import { TraitCatalog } from './kinds/traits/trait-catalog';
import { Compactor } from './work/compactor';
import { CopyEnd } from './work/copy';
import { Eraser } from './work/eraser';
import { Inventory } from './work/inventory';
import { Reader } from './work/reader';
import { Recorder } from './work/recorder';
import { Remover } from './work/remover';
import { Upkeep } from './work/upkeep';
import { UserReader } from './work/user-reader';

const STORE = Symbol('the opened store');

/** What the rest of the program may inject. */
const FACADES = [
  Recorder,
  Reader,
  UserReader,
  Inventory,
  Eraser,
  Remover,
  Upkeep,
  Compactor,
  CopyEnd,
  TraitCatalog,
  SavedSegments,
  Rollups,
  Snapshots,
  Journal,
  UserIds,
  Layout,
];

/** Inside the store, objects are made by hand: first the base, then the kinds, then the work on them. */
function openStore(
  redis: RedisConnection,
  slices: SliceReader,
  evaluator: Evaluator,
  settings: Settings,
  clock: Clock,
  calendar: Calendar,
  metrics: Metrics,
): object[] {
  const base = openBase({ redis, slices, evaluator, settings, clock, calendar, metrics });
  const kinds = new Kinds(base);
  const [reader, eraser] = [new Reader(base, kinds), new Eraser(base, kinds)];
  const upkeep = new Upkeep(base, kinds, eraser);
  return [
    new Recorder(base, kinds),
    reader,
    new UserReader(base, kinds, reader),
    new Inventory(base, kinds),
    eraser,
    new Remover(base, kinds),
    upkeep,
    new Compactor(base, kinds, upkeep),
    new CopyEnd(base, kinds),
    kinds.traits.catalog,
    kinds.saved,
    kinds.derived.rollups,
    kinds.derived.snapshots,
    base.journal,
    base.userIds,
    base.layout,
  ];
}

@Module({
  imports: [EvaluatorModule],
  providers: [
    {
      provide: STORE,
      inject: [RedisConnection, SliceReader, Evaluator, Settings, Clock, Calendar, Metrics],
      useFactory: openStore,
    },
    ...FACADES.map((Facade) => ({
      provide: Facade,
      inject: [STORE],
      useFactory: (parts: object[]) => parts.find((part) => part instanceof Facade),
    })),
  ],
  exports: FACADES,
})
export class StoreModule {}
