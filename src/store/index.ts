// The one door to the store. The rest of the program imports nothing else of it; see docs/architecture.md.
export { StoreModule } from './store.module';

// Recording
export { Recorder, type Visit, type Visits } from './work/recorder';
export type { Lease } from './kinds/days/lease';
export { type Assignment, VALUES_PER_WRITE } from './kinds/traits/trait-writer';
export { tooManyEvents } from './base/catalog/catalog';
export { noRoomFor, type Surplus } from './base/catalog/surplus';

// Reading
export { type BitmapIn, type ListOptions, Reader } from './work/reader';
export { UserReader } from './work/user-reader';
export { ValueReader } from './work/value-reader';
export { Ranker } from './work/ranker';
export { HistoryReader, type UserRows, type VisitRows } from './work/history-reader';
export { Inventory } from './work/inventory';

// Removing and merging
export { Eraser } from './work/eraser';
export { Merger } from './work/merger';
export { Remover } from './work/remover';

// Traits, saved segments and pins
export {
  parseTraitValue,
  tooManyTraits,
  tooManyValues,
  TraitCatalog,
  type TraitRoom,
  unlessDeleted,
  WHILE_TRAITS_GROW,
} from './kinds/traits/trait-catalog';
export { type Definition, type SavedRollup, SavedSegments } from './kinds/saved-segments';
export { Pins } from './kinds/pins';

// Rollups and snapshots
export { Rollups } from './kinds/derived/rollups';
export { Snapshots, type Stamp } from './kinds/derived/snapshots';
export { Journal, type RunHistory, savedRun } from './base/journal';

// Upkeep
export { Upkeep } from './work/upkeep';
export { Compactor } from './work/compactor';
export { CopyEnd, type CopyReport, reshard, type Watcher } from './work/copy';
export { type Survey, surveyKeys } from './base/adoption/key-survey';

// What an estimate of memory needs to know
export { DICTIONARY_SHAPES } from './base/dictionary/entries';
export { packedShareOf, PIECE_BITS, PIECE_OVERHEAD_BYTES } from './kinds/packed/pieces';
