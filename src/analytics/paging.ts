import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import type { Day } from '../calendar/day';
import { DEFAULT_PAGE_IDS, LIMITS } from '../config/limits';
import { InputError } from '../errors';
import { RedisConnection } from '../redis/connection';
import { type ListOptions, SetReader } from '../store/query/set.reader';
import { UserIds } from '../users/user-ids';
import { type Cursor, fingerprintOf, formatCursor, parseCursor } from './segments/cursor';
import type { Selected } from './segments/resolved.segment';
import type { Page, PageQuery } from './segments/selection.dto';
import { Warnings } from './warnings';

export interface Listing extends Selected, Pick<ListOptions, 'shortcut'> {
  /** The day by which its relative days were resolved, from `dayOf`. */
  today: Day;
  /** Plain data that differs between questions. */
  question: object;
}

@Injectable()
export class Pager {
  constructor(
    private readonly reader: SetReader,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly warnings: Warnings,
    private readonly redis: RedisConnection,
  ) {}

  /** Every page reads relative days as the first one did. */
  dayOf({ cursor }: PageQuery): Day {
    return cursor === undefined ? this.calendar.today() : parseCursor(cursor).today;
  }

  async page(input: PageQuery, listing: Listing, signal?: AbortSignal): Promise<Page> {
    const { limit = DEFAULT_PAGE_IDS } = input;
    const cursor = input.cursor === undefined ? undefined : parseCursor(input.cursor);
    const fingerprint = fingerprintOf(listing.question);
    if (cursor && (cursor.fingerprint !== fingerprint || cursor.offset >= LIMITS.offsets)) {
      throw new InputError("cursor belongs to another question; repeat the first page's parameters with it");
    }
    const start = cursor ?? { today: listing.today, offset: 0, fingerprint };
    return this.warnings.attach(listing.subjects, this.read(listing, start, limit, signal));
  }

  private async read(
    { users, shortcut }: Listing,
    start: Cursor,
    limit: number,
    signal?: AbortSignal,
  ): Promise<Page> {
    const { interruptions } = this.redis;
    // One more than asked for shows whether anybody follows.
    const offsets = await this.reader.list(users, {
      fromOffset: start.offset,
      limit: limit + 1,
      signal,
      shortcut,
    });
    const userIds = await this.userIds.idsAt(offsets.slice(0, limit));
    // After a failover, the offsets may belong to other users.
    this.redis.checkUninterrupted(interruptions);
    const next = offsets[limit];
    return { userIds, nextCursor: next === undefined ? null : formatCursor({ ...start, offset: next }) };
  }
}
