import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { DEFAULT_PAGE_IDS, LIMITS } from '../../config/limits';
import { InputError } from '../../errors';
import { RedisConnection } from '../../redis/redis.connection';
import type { UserSet } from '../../sets/user-set';
import { type ListOptions, SetReader } from '../../store/query/set.reader';
import { UserIds } from '../../users/user-ids';
import { type Subject, Warnings } from '../warnings/warnings';
import { type Cursor, fingerprintOf, formatCursor, parseCursor } from './cursor';
import type { Page, PageQuery } from './selection.dto';

/** What to list, as it reads on a given day. */
export interface Listing extends Pick<ListOptions, 'shortcut'> {
  /** Plain data that differs between questions. */
  question: object;
  users: UserSet;
  subjects: Subject[];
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

  async page(
    input: PageQuery,
    listingOn: (today: Day) => Listing | Promise<Listing>,
    signal?: AbortSignal,
  ): Promise<Page> {
    const { limit = DEFAULT_PAGE_IDS } = input;
    const cursor = input.cursor === undefined ? undefined : parseCursor(input.cursor);
    const today = cursor?.today ?? this.calendar.today();
    const listing = await listingOn(today);
    const fingerprint = fingerprintOf(listing.question);
    if (cursor && (cursor.fingerprint !== fingerprint || cursor.offset >= LIMITS.offsets)) {
      throw new InputError("cursor belongs to another question; repeat the first page's parameters with it");
    }
    const start = cursor ?? { today, offset: 0, fingerprint };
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
