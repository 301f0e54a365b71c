import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { formatRange } from '../../calendar/day';
import { checkIdCount, DEFAULT_ONLINE_MINUTES, LIMITS } from '../../config/limits';
import { Settings } from '../../config/settings';
import { Operation } from '../../operations/operation.decorator';
import { RedisConnection } from '../../redis/connection';
import { seenIn } from '../../sets/recent';
import type { UserSet } from '../../sets/user-set';
import { Reader } from '../../store';
import { type UserId, UserIds } from '../../users/user-ids';
import { Counters } from '../accounts/counters';
import { type Page, Pager } from '../paging';
import { RecentTimes } from '../recent-times';
import { Warnings } from '../warnings';
import { SegmentResolver, type Selected } from './segment-resolver';
import {
  type Containment,
  ContainsRequest,
  type Count,
  OnlineQuery,
  SegmentPageRequest,
  SegmentRequest,
  type SelectionCount,
  SelectionCountQuery,
  SelectionPageQuery,
} from './segment.dto';
import { defaultsOf, resolveSelection, usersOfSelection } from './selection';

/** Counts and lists segments, and finds users in them. A selection is the simplest one. */
@Injectable()
export class SegmentService {
  constructor(
    private readonly resolver: SegmentResolver,
    private readonly reader: Reader,
    private readonly counters: Counters,
    private readonly pager: Pager,
    private readonly warnings: Warnings,
    private readonly times: RecentTimes,
    private readonly userIds: UserIds,
    private readonly redis: RedisConnection,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(SelectionCountQuery)
  async countActive(input: SelectionCountQuery, signal?: AbortSignal): Promise<SelectionCount> {
    const selection = resolveSelection(input, defaultsOf(this.settings, this.calendar.today()));
    const range = selection.range ? formatRange(selection.range) : { from: null, to: null };
    const selected = { users: usersOfSelection(selection), subjects: [selection] };
    const { count, ...warned } = await this.count(selected, input.unit, signal);
    return { count, ...range, ...warned };
  }

  @Operation(SelectionPageQuery)
  async listActive(input: SelectionPageQuery, signal?: AbortSignal): Promise<Page> {
    const today = this.pager.dayOf(input);
    const selection = resolveSelection(input, defaultsOf(this.settings, today));
    const listing = { today, question: selection, users: usersOfSelection(selection), subjects: [selection] };
    return this.pager.page(input, listing, signal);
  }

  @Operation(OnlineQuery)
  async countOnline({ minutes = DEFAULT_ONLINE_MINUTES }: OnlineQuery, signal?: AbortSignal): Promise<Count> {
    const times = await this.times.known('The count of those online');
    const spans = times.lastMinutes(minutes);
    return this.count({ users: seenIn(spans), subjects: times.subjectsOf(spans) }, undefined, signal);
  }

  @Operation(SegmentRequest)
  async countSegment({ segment, unit }: SegmentRequest, signal?: AbortSignal): Promise<Count> {
    const resolved = await this.resolver.resolve(segment);
    return resolved.ask((selected) => this.count(selected, unit, signal));
  }

  @Operation(SegmentPageRequest)
  async listSegment(input: SegmentPageRequest, signal?: AbortSignal): Promise<Page> {
    const today = this.pager.dayOf(input);
    const resolved = await this.resolver.resolve(input.segment, { today });
    return resolved.ask((selected) =>
      this.pager.page(input, { today, question: resolved.segment, ...selected }, signal),
    );
  }

  @Operation(ContainsRequest)
  async segmentContains({ segment, userIds }: ContainsRequest, signal?: AbortSignal): Promise<Containment> {
    checkIdCount(userIds, LIMITS.containsIds);
    const ids = this.userIds.parseAll(userIds, 'userIds');
    const resolved = await this.resolver.resolve(segment);
    return resolved.ask(({ users, subjects }) =>
      this.warnings.attach(subjects, this.contains(users, ids, signal)),
    );
  }

  private async count({ users, subjects }: Selected, unit?: string, signal?: AbortSignal): Promise<Count> {
    const counter = await this.counters.of(unit, signal);
    const counted = counter.count([users]).then(([count]) => ({ count: count! }));
    return this.warnings.attach([...subjects, ...counter.subjects], counted);
  }

  private async contains(users: UserSet, ids: UserId[], signal?: AbortSignal): Promise<Containment> {
    const { interruptions } = this.redis;
    const [contains] = await this.reader.contains([users], await this.userIds.find(ids), signal);
    // After a failover, the offsets may belong to other users.
    this.redis.checkUninterrupted(interruptions);
    return { contains: contains! };
  }
}
