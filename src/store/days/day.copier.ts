import { Injectable } from '@nestjs/common';
import type { EventDay } from '../../layout/day.pattern';
import { Layout, SHARD_BITS } from '../../users/layout';
import { BitmapPieces } from '../bitmap.pieces';
import { Catalog } from '../base/catalog/catalog';
import { KeyScanner } from '../base/catalog/scanner';
import { Shards } from '../base/catalog/shards';
import type { Copier, Piece } from '../kinds/kind';
import { DayWriter } from '../kinds/days/day-writer';

export const nameOf = ({ event, day }: EventDay): string => `${day} ${event}`;

export function dayOf(name: string): EventDay {
  const space = name.indexOf(' ');
  return { day: Number(name.slice(0, space)), event: name.slice(space + 1) };
}

@Injectable()
export class DayCopier implements Copier {
  constructor(
    private readonly pieces: BitmapPieces,
    private readonly scanner: KeyScanner,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly layout: Layout,
    private readonly writer: DayWriter,
  ) {}

  /** The latest come last, so that the days most likely to change are the last to be checked. */
  async days(): Promise<EventDay[]> {
    // Other programs' SETBITs leave no trace but the flat key. A copy is read back as questions find it.
    const found = this.layout.isSharded
      ? await this.listed()
      : [...((await this.scanner.ownDays()).get(0) ?? [])].flatMap(([event, days]) =>
          [...days].map((day) => ({ event, day })),
        );
    const distinct = [...new Set(found.map(nameOf))].map(dayOf);
    return distinct.sort((a, b) => a.day - b.day || (a.event < b.event ? -1 : 1));
  }

  async list(): Promise<string[]> {
    return (await this.days()).map(nameOf);
  }

  read(name: string): AsyncIterable<Piece> {
    const { event, day } = dayOf(name);
    return this.pieces.read(name, (shard) => shard.day(event, day));
  }

  write({ name, shard, bytes }: Piece): Promise<void> {
    return this.writer.mergeBytes({ ...dayOf(name), shard: shard!, highestBit: SHARD_BITS - 1 }, 0, bytes);
  }

  private async listed(): Promise<EventDay[]> {
    const days: EventDay[] = [];
    for (const shard of await this.shards.list()) {
      for (const event of await this.catalog.eventsIn(shard)) {
        for (const day of await this.catalog.daysIn(shard, event)) days.push({ event, day });
      }
    }
    return days;
  }
}
