import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import type { EventDay } from '../../layout/day.pattern';
import { groupBy } from '../../lists';
import { IntegerIds } from '../../users/integer-ids';
import type { UserId } from '../../users/user-ids';
import { FirstKeptDay } from '../kinds/earlier/first-kept-day';
import { PackedWriter } from '../packed/packed.writer';
import { PackingPolicy } from '../packed/packing.policy';
import type { WrittenDay } from '../kinds/days/day-writer';
import { IntegerRecorder } from '../days/integer.recorder';
import type { Lease } from '../kinds/days/lease';
import { StringRecorder } from '../days/string.recorder';

/** A login waits behind all that is under way, so fewer large days than small ones are written at once. */
const daysAtOnce = (users: number): number => (users > 4_000 ? 1 : users > 500 ? 2 : 16);

/** The users who did an event on a day. */
export interface Visits extends EventDay {
  /** About how many they are. */
  size: number;
  /** Asked for only when the day's turn comes, so that the others can wait in a compact form. */
  ids: () => readonly UserId[];
  /** Their offsets, if those are known. Without a lease, string ids must then be distinct. */
  offsets?: () => Uint32Array;
  /** Covers the offsets of string ids. If it lapses, the visits must be recorded again without it. */
  lease?: Lease;
}

/** Records that users were active on a day, in the fastest way that their ids allow. */
@Injectable()
export class VisitRecorder {
  private readonly hasStringIds: boolean;

  constructor(
    private readonly integers: IntegerRecorder,
    private readonly strings: StringRecorder,
    private readonly integerIds: IntegerIds,
    private readonly packed: PackedWriter,
    private readonly policy: PackingPolicy,
    private readonly firstKeptDay: FirstKeptDay,
    settings: Settings,
  ) {
    this.hasStringIds = settings.userIds === 'string';
  }

  /** Resolves once Redis has every bit. After a failure some may be set; recording again is safe. */
  async record(event: string, day: Day, ids: readonly UserId[]): Promise<void> {
    await this.write(await this.targetOf(event, day), ids);
  }

  /** As `record`, for one or more users. Returns those who were not recorded on that day before. */
  async add(event: string, day: Day, ids: readonly UserId[]): Promise<Set<UserId>> {
    return (this.hasStringIds ? this.strings : this.integers).add(await this.targetOf(event, day), ids);
  }

  /** Looks up the offsets of distinct string ids once, for all the days in which they are about to be recorded. */
  enrol(days: readonly EventDay[], ids: readonly UserId[]): Promise<number[]> {
    return this.strings.enrol(days, ids);
  }

  /** As `record`, for many days. Those that are old enough are written packed. */
  async recordAll(all: readonly Visits[], signal?: AbortSignal): Promise<void> {
    const firstKept = (await this.firstKeptDay.read()) ?? -Infinity;
    const recordDay = async ({ event, day, ids, offsets, lease }: Visits): Promise<void> => {
      signal?.throwIfAborted();
      if (lease?.hasLapsed) return;
      const target = { event, day, lease, isDropped: day < firstKept };
      const isPacked = !target.isDropped && !lease && this.mayPack(event, day);
      const needsIds = isPacked || (this.hasStringIds && !lease);
      if (offsets && !needsIds) return this.integers.recordOffsets(target, offsets());
      const known = offsets && [...offsets()];
      return isPacked ? this.writePacked(target, ids(), known) : this.write(target, ids(), known);
    };
    for (const [concurrency, days] of groupBy(all, ({ size }) => daysAtOnce(size))) {
      await pMap(days, recordDay, { concurrency });
    }
  }

  /** Whether `recordAll` writes that day packed, where it is sparse enough. */
  mayPack(event: string, day: Day): boolean {
    return this.policy.isPackable(event, day);
  }

  private async targetOf(event: string, day: Day): Promise<WrittenDay> {
    return { event, day, isDropped: await this.firstKeptDay.isDropped(day) };
  }

  private async write(
    target: WrittenDay,
    ids: readonly UserId[],
    offsets?: readonly number[],
  ): Promise<void> {
    if (ids.length === 0) return;
    if (!this.hasStringIds) await this.integers.record(target, ids);
    else await (offsets ? this.strings.record(target, ids, offsets) : this.strings.add(target, ids));
  }

  private async writePacked(
    target: EventDay,
    ids: readonly UserId[],
    known?: readonly number[],
  ): Promise<void> {
    const offsets = this.hasStringIds ? known : this.integerIds.offsetsOf(ids);
    if (!offsets) return this.write(target, ids);
    const left = await this.packed.record(target, ids, offsets);
    await this.write(
      target,
      left.map(({ id }) => id),
      left.map(({ offset }) => offset),
    );
  }
}
