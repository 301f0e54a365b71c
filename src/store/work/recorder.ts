import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { Occasion } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { groupBy } from '../../lists';
import { type EventDay, type SeriesDay, seriesOf } from '../../sets/series';
import { type UserId, usersOf } from '../../users/user-ids';
import { Base } from '../base/base';
import { addOffsets, addUsers, enrol, registerDay, type WrittenDay } from '../kinds/days/day-writer';
import { Lease } from '../kinds/days/lease';
import { Kinds } from '../kinds/kinds';
import { addPacked, isPackable } from '../kinds/packed/packing';
import type { LiveSpan } from '../kinds/recent/recent';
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
  /** The minute and the hour that all of them share. */
  spans?: readonly LiveSpan[];
}

/** One user's visit. */
export interface Visit extends Occasion {
  event: string;
  id: UserId;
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

  /** For how many hours the store keeps the times of visits, as of the last write; 0 if it notes only their days. */
  get recentHours(): number {
    return this.base.format.recentHours;
  }

  /** Resolves once Redis has every bit. */
  async record(event: string, occasion: Occasion, ids: readonly UserId[]): Promise<void> {
    const day = await this.writtenDayOf({ event, day: occasion.day });
    await this.withLatestHours(() =>
      this.write({ ...day, spans: this.kinds.recent.spansAt(occasion.time) }, ids),
    );
  }

  /** As `record`, for a few visits of one event and day. Returns the users who were not recorded on that day before. */
  async recordAndTellNew(visits: readonly Visit[]): Promise<Set<UserId>> {
    const [day, added] = [await this.writtenDayOf(visits[0]!), new Set<UserId>()];
    await this.withLatestHours(async () => {
      for (const { spans, own } of this.bySpans(visits)) {
        const distinct = [...new Set(own.map(({ id }) => id))];
        for (const id of await addUsers(this.base, { ...day, spans }, distinct)) added.add(id);
      }
    });
    return added;
  }

  /** As `record`, for visits of any events and times. */
  recordEach(visits: readonly Visit[]): Promise<void> {
    return this.withLatestHours(() =>
      this.recordAll(
        this.bySpans(visits).flatMap(({ spans, own }) =>
          [...groupBy(own, ({ event, day }) => `${day} ${event}`).values()].map((alike) => ({
            ...alike[0]!,
            spans,
            size: alike.length,
            ids: () => alike.map(({ id }) => id),
          })),
        ),
      ),
    );
  }

  /** As `record`, for many days. Those that are old enough are written packed. */
  async recordAll(all: readonly Visits[], signal?: AbortSignal): Promise<void> {
    const firstKept = (await this.kinds.earlier.firstKeptDay.read()) ?? -Infinity;
    const recordDay = async (visits: Visits): Promise<void> => {
      const { ids, offsets, lease, spans } = visits;
      signal?.throwIfAborted();
      if (lease?.hasLapsed) return;
      const day = { ...seriesDayOf(visits), lease, spans, isDropped: visits.day < firstKept };
      if (lease) return addOffsets(this.base, day, offsets!());
      const known = (): number[] | undefined => offsets && [...offsets()];
      if (!day.isDropped && !spans?.length && isPackable(this.base, day))
        return this.writePacked(day, ids(), known());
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

  /** Repeats a write if it has shown that another replica turned `RECENT_HOURS` on, or raised it. */
  private async withLatestHours(write: () => Promise<void>): Promise<void> {
    const hours = this.recentHours;
    await write();
    if (this.recentHours > hours) await this.withLatestHours(write);
  }

  /** Divides visits by the minute and hour that the store notes of them. */
  private bySpans(visits: readonly Visit[]): { spans: LiveSpan[]; own: Visit[] }[] {
    const timed = visits.map((visit) => ({ visit, spans: this.kinds.recent.spansAt(visit.time) }));
    const groups = groupBy(timed, ({ spans }) => spans.map(({ span }) => span.start).join());
    return [...groups.values()].map((alike) => ({
      spans: alike[0]!.spans,
      own: alike.map(({ visit }) => visit),
    }));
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
