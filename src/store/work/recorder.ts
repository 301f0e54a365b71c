import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { Day } from '../../calendar/day';
import { groupBy } from '../../lists';
import { type EventDay, type SeriesDay, seriesOf } from '../../sets/series';
import { type UserId, usersOf } from '../../users/user-ids';
import { Base } from '../base/base';
import { addOffsets, addUsers, enrol, registerDay, type WrittenDay } from '../kinds/days/day-writer';
import { Lease } from '../kinds/days/lease';
import { Kinds } from '../kinds/kinds';
import { addPacked, isPackable } from '../kinds/packed/packing';
import type { Assignment } from '../kinds/traits/trait-writer';

/** A visit waits behind all that is under way, so fewer large days than small ones are written at once. */
const daysAtOnce = (users: number): number => (users > 4_000 ? 1 : users > 500 ? 2 : 16);

/** The users who did an event on a day. */
export interface Visits extends EventDay {
  /** About how many they are. */
  size: number;
  /** Asked for only when the day's turn comes, so that the others can wait in a compact form. */
  ids: () => readonly UserId[];
  /** Their offsets, if those are known. Without a lease, string ids must then be distinct. */
  offsets?: () => Uint32Array;
  /** Covers the `offsets` of string ids. If it lapses, the visits must be recorded again without it. */
  lease?: Lease;
}

/** Records visits and traits, in the fastest way that the users' ids allow. After a failure, recording again is safe. */
@Injectable()
export class Recorder {
  private readonly hasStringIds: boolean;

  constructor(
    private readonly base: Base,
    private readonly kinds: Kinds,
  ) {
    this.hasStringIds = base.settings.userIds === 'string';
  }

  /** Resolves once Redis has every bit. */
  async record(event: string, day: Day, ids: readonly UserId[]): Promise<void> {
    await this.write(await this.writtenDayOf({ event, day }), ids);
  }

  /** As `record`, for a few users. Returns those who were not recorded on that day before. */
  async recordAndTellNew(event: string, day: Day, ids: readonly UserId[]): Promise<Set<UserId>> {
    return new Set(await addUsers(this.base, await this.writtenDayOf({ event, day }), [...new Set(ids)]));
  }

  /** As `record`, for many days. Those that are old enough are written packed. */
  async recordAll(all: readonly Visits[], signal?: AbortSignal): Promise<void> {
    const firstKept = (await this.kinds.earlier.firstKeptDay.read()) ?? -Infinity;
    const recordDay = async (visits: Visits): Promise<void> => {
      const { ids, offsets, lease } = visits;
      signal?.throwIfAborted();
      if (lease?.hasLapsed) return;
      const day = { ...seriesDayOf(visits), lease, isDropped: visits.day < firstKept };
      if (lease) return addOffsets(this.base, day, offsets!());
      const known = (): number[] | undefined => offsets && [...offsets()];
      if (!day.isDropped && isPackable(this.base, day)) return this.writePacked(day, ids(), known());
      if (offsets && !this.hasStringIds) return addOffsets(this.base, day, offsets());
      return this.write(day, ids(), known());
    };
    for (const [concurrency, days] of groupBy(all, ({ size }) => daysAtOnce(size))) {
      await pMap(days, recordDay, { concurrency });
    }
  }

  /** Takes one assignment for each trait. */
  recordTraits(assignments: readonly Assignment[], signal?: AbortSignal): Promise<void> {
    return this.kinds.traits.writer.write(assignments, signal);
  }

  /** Makes room for a new event, or refuses it. Recording does so too. */
  register(visit: EventDay): Promise<void> {
    return registerDay(this.base, seriesDayOf(visit));
  }

  /** Refuses an event whose day keys would overwrite Rollcall's own. It does not ask Redis. */
  checkName(event: string): void {
    this.base.keys.dayNames.nameOf(seriesOf(event), this.base.calendar.today());
  }

  /** Looks up the offsets of distinct string ids once, for all the days on which they are about to be recorded. */
  enrol(days: readonly EventDay[], ids: readonly UserId[]): Promise<readonly number[]> {
    return enrol(this.base, days.map(seriesDayOf), ids);
  }

  newLease(): Lease {
    return new Lease(this.base);
  }

  /** Whether `recordAll` writes that day packed, where it is sparse enough. */
  mayPack(event: string, day: Day): boolean {
    return isPackable(this.base, seriesDayOf({ event, day }));
  }

  private async writtenDayOf(visit: EventDay): Promise<WrittenDay> {
    return { ...seriesDayOf(visit), isDropped: await this.kinds.earlier.firstKeptDay.isDropped(visit.day) };
  }

  /** String ids that come with their `offsets` are distinct. */
  private async write(day: WrittenDay, ids: readonly UserId[], offsets?: readonly number[]): Promise<void> {
    if (ids.length === 0) return;
    if (this.hasStringIds) await addUsers(this.base, day, offsets ? ids : [...new Set(ids)], offsets);
    else await addOffsets(this.base, day, new Uint32Array(this.base.integerIds.offsetsOf(ids)));
  }

  private async writePacked(
    day: SeriesDay,
    ids: readonly UserId[],
    known?: readonly number[],
  ): Promise<void> {
    const offsets = this.hasStringIds ? known : this.base.integerIds.offsetsOf(ids);
    if (!offsets) return this.write(day, ids);
    const left = await addPacked(this.base, day, usersOf(ids, offsets));
    await this.write(
      day,
      left.map(({ id }) => id),
      left.map(({ offset }) => offset),
    );
  }
}

/** The one place where a visit on its way in becomes a day of a series. */
function seriesDayOf({ event, day }: EventDay): SeriesDay {
  return { series: seriesOf(event), day };
}
