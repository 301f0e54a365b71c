import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { DEFAULT_PAGE_IDS, LIMITS } from '../../config/limits';
import { InputError } from '../../errors';
import type { UserSet } from '../../sets/user-set';
import { type ListOptions, SetReader } from '../../store/query/set.reader';
import { UserIds } from '../../users/user-ids';
import { fingerprintOf, formatCursor, parseCursor } from './cursor';
import type { Page, PageQuery } from './selection.dto';

/** What to list, as it reads on a given day. */
export interface Listing extends Pick<ListOptions, 'shortcut'> {
  /** Plain data that differs between questions. */
  question: object;
  users: UserSet;
}

@Injectable()
export class Pager {
  constructor(
    private readonly reader: SetReader,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
  ) {}

  async page(input: PageQuery, listingOn: (today: Day) => Listing, signal?: AbortSignal): Promise<Page> {
    const { limit = DEFAULT_PAGE_IDS } = input;
    const cursor = input.cursor === undefined ? undefined : parseCursor(input.cursor);
    const today = cursor?.today ?? this.calendar.today();
    const { question, users, shortcut } = listingOn(today);
    const fingerprint = fingerprintOf(question);
    if (cursor && (cursor.fingerprint !== fingerprint || cursor.offset >= LIMITS.offsets)) {
      throw new InputError("cursor belongs to another question; repeat the first page's parameters with it");
    }

    // One more than asked for shows whether anybody follows.
    const offsets = await this.reader.list(users, {
      fromOffset: cursor?.offset ?? 0,
      limit: limit + 1,
      signal,
      shortcut,
    });
    const next = offsets[limit];
    return {
      userIds: await this.userIds.idsAt(offsets.slice(0, limit)),
      nextCursor: next === undefined ? null : formatCursor({ today, offset: next, fingerprint }),
    };
  }
}
