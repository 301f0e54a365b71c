import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { SHARD_BITS } from '../../users/layout';
import { BitmapPieces } from '../bitmap.pieces';
import { eventsAmong, KeyScanner } from '../base/catalog/scanner';
import { DayWriter } from '../kinds/days/day-writer';
import type { Copier, Piece } from '../kinds/kind';
import { DroppedDays } from './dropped.days';
import { FirstKeptDay } from '../kinds/earlier/first-kept-day';
import { FirstKeptFinder } from './first.kept.finder';

const FIRST_KEPT_DAY = 'first kept day';

/** Any other item is named by this in JSON: an event, and the first and last of its dropped days. */
type Item = [event: string, from: Day, to: Day];

@Injectable()
export class EarlierCopier implements Copier {
  constructor(
    private readonly firstKeptDay: FirstKeptDay,
    private readonly finder: FirstKeptFinder,
    private readonly droppedDays: DroppedDays,
    private readonly scanner: KeyScanner,
    private readonly pieces: BitmapPieces,
    private readonly writer: DayWriter,
  ) {}

  async list(): Promise<string[]> {
    const found = (await this.scanner.otherKeys()).earlier;
    const firstKept = await this.finder.find(found);
    if (firstKept === undefined) return [];
    const names = [FIRST_KEPT_DAY];
    for (const event of eventsAmong(found)) {
      const { from = firstKept - 1, to = from } = (await this.droppedDays.spanOf(event)) ?? {};
      names.push(JSON.stringify([event, from, to] satisfies Item));
    }
    return names;
  }

  async *read(name: string): AsyncGenerator<Piece> {
    if (name === FIRST_KEPT_DAY) {
      const firstKept = await this.finder.find((await this.scanner.otherKeys()).earlier);
      yield { name, bytes: Buffer.from(String(firstKept)) };
    } else {
      yield* this.pieces.read(name, (shard) => shard.seenEarlier((JSON.parse(name) as Item)[0]));
    }
  }

  async write({ name, shard, bytes }: Piece): Promise<void> {
    if (name === FIRST_KEPT_DAY) return this.firstKeptDay.raiseTo(Number(bytes.toString()));
    const [event, ...days] = JSON.parse(name) as Item;
    // It is written once for its first day and once for its last, which puts both in the list.
    for (const day of days) {
      await this.writer.mergeBytes(
        { event, day, isDropped: true, shard: shard!, highestBit: SHARD_BITS - 1 },
        0,
        bytes,
      );
    }
  }
}
