import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import type { EventDay } from '../../layout/day.pattern';
import type { UserId } from '../../users/user-ids';
import { IntegerRecorder } from './integer.recorder';
import { StringRecorder } from './string.recorder';

const DAYS_AT_ONCE = { concurrency: 2 };

/** The users who did an event on a day. */
export interface Visits extends EventDay {
  /** Asked for only when the day's turn comes, so that the others can wait in a compact form. */
  ids: () => readonly UserId[];
}

/** Records that users were active on a day, in the fastest way that their ids allow. */
@Injectable()
export class VisitRecorder {
  private readonly hasStringIds: boolean;

  constructor(
    private readonly integers: IntegerRecorder,
    private readonly strings: StringRecorder,
    settings: Settings,
  ) {
    this.hasStringIds = settings.userIds === 'string';
  }

  /** Resolves once Redis has every bit. After a failure some may be set; recording again is safe. */
  async record(event: string, day: Day, ids: readonly UserId[]): Promise<void> {
    if (ids.length === 0) return;
    if (this.hasStringIds) await this.strings.add({ event, day }, ids);
    else await this.integers.record({ event, day }, ids);
  }

  /** As `record`, for one or more users. Returns those who were not recorded on that day before. */
  add(event: string, day: Day, ids: readonly UserId[]): Promise<Set<UserId>> {
    return (this.hasStringIds ? this.strings : this.integers).add({ event, day }, ids);
  }

  /** As `record`, for many days. A string id is looked up once, however many of them it is in. */
  async recordAll(all: readonly Visits[], signal?: AbortSignal): Promise<void> {
    const offsets = this.hasStringIds
      ? await this.strings.enrol(
          all,
          all.flatMap(({ ids }) => ids()),
        )
      : undefined;
    const recordDay = (visits: Visits): Promise<unknown> => {
      signal?.throwIfAborted();
      const { event, day } = visits;
      return offsets
        ? this.strings.add({ event, day }, visits.ids(), offsets)
        : this.record(event, day, visits.ids());
    };
    await pMap(all, recordDay, DAYS_AT_ONCE);
  }
}
