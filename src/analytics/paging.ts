import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import type { Day } from '../calendar/day';
import { DEFAULT_PAGE_IDS, LIMITS } from '../config/limits';
import { ApiProperty } from '../operations/api-property';
import { CountInput, TextInput } from '../operations/input.decorators';
import { TextOutput, USER_ID } from '../operations/output.decorators';
import { RedisConnection } from '../redis/connection';
import type { UserSet } from '../sets/user-set';
import { type ListOptions, Reader } from '../store';
import { type UserId, UserIds } from '../users/user-ids';
import { type Cursor, formatCursor, parseCursor, type Paged, startOf } from './cursor';
import { Warned } from './question.dto';
import { type Subject, Warnings } from './warnings';

export const LimitInput = (): PropertyDecorator =>
  CountInput(LIMITS.pageIds, { description: `How many ids a page holds. Default: ${DEFAULT_PAGE_IDS}.` });

export const CursorInput = (): PropertyDecorator =>
  TextInput({ description: 'The `nextCursor` of the page before. Send the other parameters unchanged.' });

export class PageQuery {
  @LimitInput()
  limit?: number;

  @CursorInput()
  cursor?: string;
}

export class Page extends Warned {
  @ApiProperty({
    type: 'array',
    items: USER_ID,
    example: [42, 43],
    description: 'Integer ids ascend; string ids come in a stable order.',
  })
  userIds!: UserId[];

  @TextOutput('The `cursor` of the next page; null when nobody follows.', { nullable: true })
  nextCursor!: string | null;
}

/** The users to list, and what ties a cursor to them. */
export interface Listing extends Paged, Pick<ListOptions, 'shortcut'> {
  users: UserSet;
  subjects: Subject[];
}

/** Lists the ids of a set, a page at a time. */
@Injectable()
export class Pager {
  constructor(
    private readonly reader: Reader,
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
    const start = startOf(input.cursor, listing);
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
      fromOffset: start.position,
      limit: limit + 1,
      signal,
      shortcut,
    });
    const userIds = await this.userIds.idsAt(offsets.slice(0, limit));
    // After a failover, the offsets may belong to other users.
    this.redis.checkUninterrupted(interruptions);
    const next = offsets[limit];
    return { userIds, nextCursor: next === undefined ? null : formatCursor({ ...start, position: next }) };
  }
}
