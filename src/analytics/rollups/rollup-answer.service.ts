import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { formatRange } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { Operation } from '../../operations/operation.decorator';
import { type Rollup, rollupOn, usersOfRollup } from '../../sets/rollups';
import { Reader, Rollups } from '../../store';
import { type Listing, type Page, PageQuery, Pager } from '../paging';
import { Warnings } from '../warnings';
import { type RollupAnswer, RollupPath } from './rollup-answer.dto';

/** Answers from a rollup's key while it is current, and otherwise from its days. */
@Injectable()
export class RollupAnswerService {
  constructor(
    private readonly store: Rollups,
    private readonly reader: Reader,
    private readonly pager: Pager,
    private readonly warnings: Warnings,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(RollupPath)
  countRollup({ name }: RollupPath, signal?: AbortSignal): Promise<RollupAnswer> {
    const rollup = rollupOn(this.calendar.today(), name, this.settings.defaultEvent);
    return this.warnings.attach([{ event: rollup.event, range: rollup }], this.count(rollup, signal));
  }

  @Operation(RollupPath, PageQuery)
  async listRollup(input: RollupPath & PageQuery, signal?: AbortSignal): Promise<Page> {
    const today = this.pager.dayOf(input);
    const rollup = rollupOn(today, input.name, this.settings.defaultEvent);
    const listing: Listing = {
      today,
      question: rollup,
      users: usersOfRollup(rollup),
      subjects: [{ event: rollup.event, range: rollup }],
      shortcut: (shard, fromBit, limit) => this.store.firstBits(rollup, shard, fromBit, limit),
    };
    return this.pager.page(input, listing, signal);
  }

  private async count(rollup: Rollup, signal?: AbortSignal): Promise<RollupAnswer> {
    const subject = { name: rollup.name, event: rollup.event, ...formatRange(rollup) };
    const now = this.calendar.timestamp();
    const { isCurrent, count, computedAt } = await this.store.state(rollup);
    if (isCurrent) return { ...subject, count, precomputed: true, computedAt: computedAt ?? now };
    const [computed] = await this.reader.count([usersOfRollup(rollup)], signal);
    return { ...subject, count: computed!, precomputed: false, computedAt: now };
  }
}
