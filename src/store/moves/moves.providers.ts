import { DayDropper } from '../earlier/day.dropper';
import { DroppedDays } from '../earlier/dropped.days';
import { EarlierCopier } from '../earlier/earlier.copier';
import { DayPacker } from '../kinds/packed/packing';
import { DayUnpacker } from '../packed/day.unpacker';
import { PackedBinder } from '../packed/packed.binder';
import { PackedCopier } from '../packed/packed.copier';
import { PackedIndex } from '../packed/packed.index';
import { PackedPieces } from '../kinds/packed/pieces';
import { PackedRemover } from '../packed/packed.remover';
import { PackedSummaries } from '../kinds/derived/packed-summaries';
import { PackedWriter } from '../packed/packed.writer';
import { PackingPolicy } from '../packed/packing.policy';
import { MovedEvents } from './moved.events';

/** What packed and dropped days need within the store. */
export const MOVE_PROVIDERS = [
  DayDropper,
  DayPacker,
  DayUnpacker,
  DroppedDays,
  EarlierCopier,
  MovedEvents,
  PackedBinder,
  PackedCopier,
  PackedIndex,
  PackedPieces,
  PackedRemover,
  PackedSummaries,
  PackedWriter,
  PackingPolicy,
];
