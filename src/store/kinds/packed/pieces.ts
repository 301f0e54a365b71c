import { Injectable } from '@nestjs/common';
import type { Day, DayRange } from '../../../calendar/day';
import type { EventDay } from '../../../layout/day.pattern';
import type { ShardKeys } from '../../base/keys';
import { chunksOf, sumOf } from '../../../lists';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { ALL_DAYS } from '../../../sets/user-set';
import { PackedDay } from '../../packed/packed.day';
import { fieldOf, parseField, PIECE_OVERHEAD_BYTES, type PieceName } from '../../packed/piece';

const EDIT = loadScript<0 | 1>(`${__dirname}/../../packed`, 'edit-day');
const LIST = loadScript<string>(`${__dirname}/../../packed`, 'list-pieces');
const MEASURE = loadScript<number>(`${__dirname}/../../packed`, 'measure-pieces');

/** A login's reply may queue behind these, so they stay within a few megabytes. */
const PIECES_PER_READ = 64;
const MEASURED_PER_SCRIPT = 1_000;

const namesOf = (fields: readonly string[]): PieceName[] =>
  fields.map(parseField).sort((a, b) => a.day - b.day);

/** Reads and edits the pieces of packed days. */
@Injectable()
export class PackedPieces {
  constructor(private readonly redis: RedisConnection) {}

  /** In the order of their days. */
  async list(shard: ShardKeys, event: string, { from, to } = ALL_DAYS): Promise<PieceName[]> {
    const fields = await this.redis.script(LIST, [shard.packed(event), shard.packedDays(event)], [from, to]);
    return fields ? namesOf(fields.split(' ')) : [];
  }

  async daysIn(shard: ShardKeys, event: string, range: DayRange): Promise<Day[]> {
    return [...new Set((await this.list(shard, event, range)).map(({ day }) => day))];
  }

  /** The names in a hash of pieces, in the order of their days. */
  async namesIn(key: string): Promise<PieceName[]> {
    return namesOf(await this.redis.run((client) => client.hkeys(key)));
  }

  /** Reads from a hash of pieces a few at a time, and leaves out those that are gone. */
  async *read<Name extends PieceName>(key: string, names: readonly Name[]): AsyncGenerator<[Name, Buffer][]> {
    for (const chunk of chunksOf(names, PIECES_PER_READ)) {
      const pieces = await this.redis.run((client) => client.hmgetBuffer(key, ...chunk.map(fieldOf)));
      yield pieces.flatMap((piece, index): [Name, Buffer][] => (piece ? [[chunk[index]!, piece]] : []));
    }
  }

  readOne(key: string, name: PieceName): Promise<Buffer | null> {
    return this.redis.run((client) => client.hgetBuffer(key, fieldOf(name)));
  }

  /** Reads a day for editing: the pieces with these numbers, or else all. */
  async open(shard: ShardKeys, eventDay: EventDay, numbers?: readonly number[]): Promise<PackedDay> {
    const { event, day } = eventDay;
    const names =
      numbers?.map((number) => ({ day, number })) ?? (await this.list(shard, event, { from: day, to: day }));
    const stored = new Map<number, Buffer>();
    for await (const pieces of this.read(shard.packed(event), names)) {
      for (const [{ number }, piece] of pieces) stored.set(number, piece);
    }
    return new PackedDay(shard, eventDay, stored);
  }

  /** Stores edits that only take users out. Returns false, having done nothing, if a piece has changed. */
  async save(day: PackedDay): Promise<boolean> {
    const { keys, args } = day.takeEdits();
    return (await this.redis.script(EDIT, keys, args)) === 1;
  }

  async bytesOf(key: string, names: readonly PieceName[]): Promise<number> {
    const sizes = [names.length * PIECE_OVERHEAD_BYTES];
    for (const chunk of chunksOf(names, MEASURED_PER_SCRIPT)) {
      sizes.push(await this.redis.script(MEASURE, [key], chunk.map(fieldOf)));
    }
    return sumOf(sizes);
  }
}
