import { Injectable, Logger } from '@nestjs/common';
import { Calendar, CLOCK_SKEW_MS } from '../../calendar/calendar';
import { Clock } from '../../calendar/clock';
import { MS_PER_DAY, Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { counted } from '../../errors';
import { RedisConnection } from '../../redis/redis.connection';
import { infoOfMasters } from '../../redis/server-info';
import { RollupJournal } from '../rollups/rollup.journal';

/** A smaller step of the clock goes unnoticed. */
const JUMP_MS = 60_000;
const NOTE_EVERY_MS = 5 * 60_000;
/** A day can have 25 hours. */
const USUAL_GAP_MS = 25 * 3_600_000;
/** A quarter of an hour for each day: the more a wrong clock would destroy, the longer there is to mend it. */
const DOUBT_PER_GAP = 1 / 96;
const LONGEST_DOUBT_MS = 7 * MS_PER_DAY;

/** Its times are by the clock that is doubted. */
interface Doubt {
  since: number;
  until: number;
  /** How far a process saw the clock jump ahead; 0 if it only differs from the note. */
  ahead: number;
}

/** What the store remembers of the time, so that it outlasts a restart. */
interface Note {
  /** The last time that was believed. */
  at: number;
  doubt?: Doubt;
}

export interface Verdict {
  /** Today, by the clock that gives the earliest day. */
  day: Day;
  /** Set while the clock is doubted: the day on which it will be believed. */
  believedOn?: Day;
  /** Whether the note and Redis's clock agree with each other, and not with this replica's. */
  isOutvoted: boolean;
}

/**
 * Dropping days cannot be undone, so it trusts no single clock. This compares the service's clock with the time that
 * has passed in the process, with the time that the store last noted, and with Redis's. A clock that disagrees with
 * either of the first two is doubted until it is set back, or has lasted for long enough.
 */
@Injectable()
export class ClockWatch {
  /** The latest check's. */
  verdict?: Verdict;
  private readonly logger = new Logger('Clock');
  private offset: number;
  private doubt?: Doubt;
  private isAheadOfRedis = false;

  constructor(
    private readonly redis: RedisConnection,
    private readonly journal: RollupJournal,
    private readonly clock: Clock,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {
    this.offset = clock.offset();
  }

  /** Somebody who asks for a run vouches for the clock, which ends a doubt that comes only from the note. */
  async check({ isVouchedFor = false } = {}): Promise<Verdict> {
    const [text, redisNow] = await Promise.all([this.journal.readClock(), this.timeOfRedis()]);
    const [now, jump] = [this.clock.now(), this.takeJump()];
    const note = text === null ? { at: Math.min(now - jump, redisNow) } : (JSON.parse(text) as Note);

    const raised = this.doubtAt(now, jump, note);
    const isSettled =
      raised &&
      (now >= raised.until || (isVouchedFor && raised.ahead === 0 && now <= redisNow + CLOCK_SKEW_MS));
    const doubt = isSettled ? undefined : raised;
    const isNew = doubt?.since !== this.doubt?.since;
    if (isNew) this.logDoubt(doubt, note);
    this.doubt = doubt;
    this.compareWithRedis(now, redisNow);

    const { zone } = this.calendar;
    const isNear = (time: number): boolean => Math.abs(time - redisNow) <= USUAL_GAP_MS;
    const verdict = (this.verdict = {
      day: zone.dayAt(Math.min(now - (doubt?.ahead ?? 0), redisNow + JUMP_MS)),
      believedOn: doubt && zone.dayAt(doubt.until),
      isOutvoted: !!doubt && isNear(note.at) && !isNear(now),
    });
    const isDue = doubt ? isNew : text === null || !!raised || !!note.doubt || now - note.at >= NOTE_EVERY_MS;
    if (isDue)
      await this.journal.noteClock(JSON.stringify({ at: doubt ? note.at : now, doubt } satisfies Note));
    return verdict;
  }

  /** The doubt that covers this time, or a new one if the clock gives cause. */
  private doubtAt(now: number, jump: number, note: Note): Doubt | undefined {
    const covers = (doubt?: Doubt): boolean =>
      !!doubt && now >= doubt.since - JUMP_MS && now <= doubt.until + USUAL_GAP_MS;
    const earlier = [this.doubt, note.doubt].find(covers);
    if (earlier && jump === 0) return earlier;

    // A jump back to the noted time is a correction.
    const lead = Math.min(now - note.at, jump + (this.doubt?.ahead ?? 0));
    const ahead = jump !== 0 && lead > JUMP_MS ? lead : 0;
    const gap = Math.abs(now - note.at);
    const length = Math.max(ahead, gap > USUAL_GAP_MS ? gap * DOUBT_PER_GAP : 0);
    return length > 0 ? { since: now, until: now + Math.min(length, LONGEST_DOUBT_MS), ahead } : undefined;
  }

  /** How far the clock was set since the last check. */
  private takeJump(): number {
    const earlier = this.offset;
    this.offset = this.clock.offset();
    const jump = Math.round(this.offset - earlier);
    if (Math.abs(jump) < JUMP_MS) return 0;
    this.logger.warn(
      `The clock jumped ${jump > 0 ? 'forward' : 'back'} by ${inWords(jump)}, to ${this.calendar.timestamp()}`,
    );
    return jump;
  }

  /** By the slowest master. TIME would need a right that INFO does not. */
  private async timeOfRedis(): Promise<number> {
    const masters = await infoOfMasters(this.redis);
    return Math.min(...masters.map((info) => Number(info.server_time_usec ?? Infinity) / 1000));
  }

  private logDoubt(doubt: Doubt | undefined, note: Note): void {
    const { keepDays, packAfterDays } = this.settings;
    if ((keepDays ?? packAfterDays) === undefined) return;
    if (!doubt) return this.logger.log('The clock is trusted again');
    const [noted, now, until] = [note.at, this.clock.now(), doubt.until].map((time) =>
      new Date(time).toISOString(),
    );
    this.logger.warn(
      `The clock says ${now}, and Rollcall last ran at ${noted}. In case the clock is wrong, ` +
        `the schedule drops and packs no day before ${until}`,
    );
  }

  private compareWithRedis(now: number, redisNow: number): void {
    const isAhead = now > redisNow + CLOCK_SKEW_MS;
    if (isAhead && !this.isAheadOfRedis) {
      this.logger.warn(
        `The clock is ${inWords(now - redisNow)} ahead of Redis's. KEEP_DAYS goes by the earlier of the two`,
      );
    }
    this.isAheadOfRedis = isAhead;
  }
}

function inWords(ms: number): string {
  const minutes = Math.abs(ms) / 60_000;
  const [count, unit] =
    minutes >= 2_880
      ? [minutes / 1_440, 'day']
      : minutes >= 120
        ? [minutes / 60, 'hour']
        : [minutes, 'minute'];
  return counted(Math.round(count), unit);
}
