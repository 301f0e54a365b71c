import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import { UnavailableError } from '../../errors';
import type { EventDay } from '../../layout/day.pattern';
import { Layout } from '../../layout/layout';
import { chunksOf, groupBy } from '../../lists';
import { Dictionary } from '../../users/dictionary';
import type { UserId } from '../../users/user-ids';
import { FormatRecord } from '../format/format.record';
import { ADDED, DayWriter, REFUSED } from './day.writer';
import { WRITES_AT_ONCE } from './integer.recorder';

/** Keeps a script to about two milliseconds. */
const CLAIMS_PER_SCRIPT = 500;
const MAX_ENROLMENTS = 5;

export type Offsets = Map<UserId, number>;

/** Records users whose offsets come from the dictionary. */
@Injectable()
export class StringRecorder {
  constructor(
    private readonly writer: DayWriter,
    private readonly layout: Layout,
    private readonly dictionary: Dictionary,
    private readonly format: FormatRecord,
  ) {}

  /** The offsets of users who are about to be recorded on these days. */
  async enrol(days: readonly EventDay[], ids: readonly UserId[]): Promise<Offsets> {
    const distinct = [...new Set(ids)];
    const register = async (): Promise<void> => {
      for (const [eventDay] of groupBy(days, ({ event }) => event).values())
        await this.writer.register(eventDay!);
    };
    // A write that is refused must leave no ids in the dictionary.
    const offsets = await this.dictionary.enrol(distinct, () => this.format.admit({ register }));
    return new Map(distinct.map((id, index) => [id, offsets[index]!]));
  }

  /** Returns those who were not there before. */
  async add(eventDay: EventDay, ids: readonly UserId[], known?: Offsets): Promise<Set<UserId>> {
    const added = new Set<UserId>();
    let pending = [...new Set(ids)];
    for (let enrolment = 0; enrolment < MAX_ENROLMENTS; enrolment++) {
      const offsets = enrolment === 0 && known ? known : await this.enrol([eventDay], pending);
      pending = await this.claim(eventDay, pending, offsets, added);
      if (pending.length === 0) return added;
      // These users were erased meanwhile, and come back as new ones.
      await this.dictionary.forgetErased(pending);
    }
    throw new UnavailableError('Some of these users are being erased; try again shortly');
  }

  /** Returns the ids that were refused. */
  private async claim(
    eventDay: EventDay,
    ids: readonly UserId[],
    offsetsById: Offsets,
    added: Set<UserId>,
  ): Promise<UserId[]> {
    const offsets = ids.map((id) => offsetsById.get(id)!);
    const highestBit = this.layout.highestBitOf(offsets);
    const claims = offsets.map((offset, index) => ({
      id: ids[index]!,
      bit: this.layout.bitOf(offset),
      entry: this.dictionary.entryOfOffset(offset),
    }));
    const refused: UserId[] = [];
    const writes = [...groupBy(claims, ({ entry }) => entry.group)].flatMap(([shard, own]) =>
      chunksOf(own, CLAIMS_PER_SCRIPT).map((chunk) => async () => {
        const outcomes = await this.writer.claimBits({ ...eventDay, shard, highestBit }, chunk);
        chunk.forEach(({ id }, index) => {
          if (outcomes[index] === ADDED) added.add(id);
          if (outcomes[index] === REFUSED) refused.push(id);
        });
      }),
    );
    await pMap(writes, (write) => write(), WRITES_AT_ONCE);
    return refused;
  }
}
