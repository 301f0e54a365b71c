import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import { UnavailableError } from '../../errors';
import type { EventDay } from '../../layout/day.pattern';
import { Layout } from '../../users/layout';
import { chunksOf, groupBy } from '../../lists';
import { Dictionary } from '../base/dictionary/dictionary';
import type { UserId } from '../../users/user-ids';
import { FormatRecord } from '../base/format/format-record';
import { type Claim, CLAIMS_PER_SCRIPT } from './claims';
import { ADDED, DayWriter, REFUSED, type WrittenDay } from '../kinds/days/day-writer';
import { WRITES_AT_ONCE } from './integer.recorder';

const MAX_ENROLMENTS = 5;

/** Records users whose offsets come from the dictionary. */
@Injectable()
export class StringRecorder {
  constructor(
    private readonly writer: DayWriter,
    private readonly layout: Layout,
    private readonly dictionary: Dictionary,
    private readonly format: FormatRecord,
  ) {}

  /** The offsets of distinct users who are about to be recorded on these days. */
  enrol(days: readonly EventDay[], ids: readonly UserId[]): Promise<number[]> {
    const register = async (): Promise<void> => {
      for (const [eventDay] of groupBy(days, ({ event }) => event).values())
        await this.writer.register(eventDay!);
    };
    // A write that is refused must leave no ids in the dictionary.
    return this.dictionary.enrol(ids, () => this.format.admit({ register }));
  }

  /** Returns those who were not there before. */
  async add(eventDay: WrittenDay, ids: readonly UserId[]): Promise<Set<UserId>> {
    const [distinct, added] = [[...new Set(ids)], new Set<UserId>()];
    await this.record(eventDay, distinct, await this.enrol([eventDay], distinct), added);
    return added;
  }

  /** Records distinct users who have been enrolled. */
  async record(
    eventDay: WrittenDay,
    ids: readonly UserId[],
    offsets: readonly number[],
    added?: Set<UserId>,
  ): Promise<void> {
    let refused = await this.claim(eventDay, ids, offsets, added);
    for (let enrolments = 1; refused.length > 0; enrolments++) {
      // These users were erased meanwhile, and come back as new ones.
      await this.dictionary.forgetErased(refused);
      if (enrolments === MAX_ENROLMENTS) {
        throw new UnavailableError('Some of these users are being erased; try again shortly');
      }
      refused = await this.claim(eventDay, refused, await this.enrol([eventDay], refused), added);
    }
  }

  /** Returns the ids that were refused. */
  private async claim(
    eventDay: WrittenDay,
    ids: readonly UserId[],
    offsets: readonly number[],
    added?: Set<UserId>,
  ): Promise<UserId[]> {
    const { layout } = this;
    const highestBit = layout.highestBitOf(offsets);
    const refused: UserId[] = [];
    const claimOf = (index: number): Claim => ({
      id: ids[index]!,
      entry: this.dictionary.entryOfOffset(offsets[index]!),
    });
    const writes = [...groupBy(ids.keys(), (index) => layout.shardOf(offsets[index]!))].flatMap(
      ([shard, own]) =>
        chunksOf(own, CLAIMS_PER_SCRIPT).map((chunk) => async () => {
          const outcomes = await this.writer.claimBits(
            { ...eventDay, shard, highestBit },
            chunk.map(claimOf),
            chunk.map((index) => layout.bitOf(offsets[index]!)),
          );
          chunk.forEach((index, position) => {
            if (outcomes[position] === ADDED) added?.add(ids[index]!);
            if (outcomes[position] === REFUSED) refused.push(ids[index]!);
          });
        }),
    );
    await pMap(writes, (write) => write(), WRITES_AT_ONCE);
    return refused;
  }
}
