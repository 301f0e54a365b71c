import { Logger } from '@nestjs/common';
import { type Calendar, CLOCK_SKEW_MS } from '../../calendar/calendar';
import type { Clock } from '../../calendar/clock';
import { type Day, MS_PER_DAY, MS_PER_HOUR } from '../../calendar/day';
import type { Settings } from '../../config/settings';
import { counted } from '../../errors';
import { infoOfMasters, type RedisConnection } from '../../redis/connection';
import type { Journal } from './journal';

const NOTE_EVERY_MS = 60_000;
/** A smaller step of the clock goes unnoticed. */
const JUMP_MS = 60_000;
/** A day can have 25 hours. */
const USUAL_GAP_MS = 25 * MS_PER_HOUR;
/** A service may well be off for this long. More is likelier to be a wrong clock. */
const PLAUSIBLE_GAP_MS = 62 * MS_PER_DAY;
const LONGEST_DOUBT_MS = 7 * MS_PER_DAY;

/** A time during which a clock is not believed. Both ends are by that clock. */
interface Doubt {
  since: number;
  until: number;
  /** How far a process saw the clock jump, in all; 0 if it only differs from the noted time. */
  jumped: number;
}

interface ClockReading {
  now: number;
  /** How far the clock was set since the last reading. */
  jump: number;
  /** The last time that was believed. */
  notedAt: number;
}

/** What the store remembers of the time, so that it outlasts a restart. */
interface Note {
  /** The last time that was believed. */
  at: number;
  doubt?: Doubt;
}

interface Verdict {
  /** By this replica's clock or by Redis's, whichever is earlier. */
  today: Day;
  /** Set while the clock is doubted: the last day that was believed, and the day on which the doubt ends. */
  doubt?: { lastBelieved: Day; endsOn: Day };
  /** Whether another replica agrees with Redis's clock, and this one does not. */
  isOutvoted: boolean;
}

/**
 * Dropping days cannot be undone, so it trusts no single clock. This compares the service's clock with the time that
 * has passed in the process, with the time that the store last noted, and with Redis's. A clock that disagrees with
 * either of the first two is doubted until it is set back, or has lasted for long enough.
 */
export class ClockWatch {
  /** The latest check's. */
  verdict?: Verdict;
  private readonly logger = new Logger('Clock');
  private offset: number;
  private doubt?: Doubt;
  private isAheadOfRedis = false;
  /** The note as this replica last read or wrote it, which shows when another has written. */
  private lastNote?: string | null;
  private notedByOtherAt = -Infinity;

  constructor(
    private readonly redis: RedisConnection,
    private readonly journal: Journal,
    private readonly clock: Clock,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {
    this.offset = clock.offset();
  }

  async check({ isForRun = false } = {}): Promise<Verdict> {
    if (this.clock.isCertain) return (this.verdict = { today: this.calendar.today(), isOutvoted: false });
    const [text, redisNow] = await Promise.all([this.journal.readClock(), this.timeOfRedis()]);
    // A store without a note still knows when its rollups last ran.
    const { succeededAt = Infinity } = text === null ? await this.journal.read('week_logined') : {};
    const [now, jump] = [this.clock.now(), this.takeJump()];
    const note =
      text === null ? { at: Math.min(now - jump, redisNow, succeededAt) } : (JSON.parse(text) as Note);
    if (this.lastNote !== undefined && text !== this.lastNote) this.notedByOtherAt = note.at;
    this.lastNote = text;

    const doubt = this.weigh({ now, jump, notedAt: note.at }, note.doubt, isForRun);
    this.compareWithRedis(now, redisNow);
    const dayAt = (time: number): Day => this.calendar.zone.dayAt(time);
    const isNearRedis = (time: number): boolean => Math.abs(time - redisNow) <= CLOCK_SKEW_MS;
    const earliest = Math.min(now, redisNow + JUMP_MS);
    const verdict = (this.verdict = {
      today: dayAt(earliest),
      doubt: doubt && {
        lastBelieved: dayAt(Math.min(earliest, note.at)),
        endsOn: dayAt(earliest + doubt.until - now),
      },
      isOutvoted: isNearRedis(this.notedByOtherAt) && !isNearRedis(now),
    });

    const isDue =
      text === null ||
      doubt?.since !== note.doubt?.since ||
      (!doubt && Math.abs(now - note.at) >= NOTE_EVERY_MS);
    if (isDue && !verdict.isOutvoted) {
      this.lastNote = JSON.stringify({ at: doubt ? note.at : now, doubt } satisfies Note);
      await this.journal.noteClock(this.lastNote);
    }
    return verdict;
  }

  /** Raises, keeps or ends this replica's doubt. It takes over a noted one that is about the same clock. */
  private weigh(reading: ClockReading, noted: Doubt | undefined, isForRun: boolean): Doubt | undefined {
    const earlier = this.doubt ?? (noted && concerns(noted, reading.now) ? noted : undefined);
    let doubt = doubtAfter(reading, earlier);
    if (doubt && (reading.now >= doubt.until || (isForRun && isEndedByRun(doubt, reading))))
      doubt = undefined;
    if (doubt?.since !== this.doubt?.since) this.logDoubt(doubt, reading);
    return (this.doubt = doubt);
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

  private logDoubt(doubt: Doubt | undefined, reading: ClockReading): void {
    const { keepDays, packAfterDays } = this.settings;
    if ((keepDays ?? packAfterDays) === undefined) return;
    if (!doubt) return this.logger.log('The clock is trusted again');
    const [noted, now, until] = [reading.notedAt, reading.now, doubt.until].map((time) =>
      new Date(time).toISOString(),
    );
    this.logger.warn(
      `The clock says ${now}, and Rollcall last ran at ${noted}. In case the clock is wrong, ` +
        `dropping and packing wait until ${until}`,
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

/** Whether a doubt is about the clock that says `now`. */
function concerns(doubt: Doubt, now: number): boolean {
  return now >= doubt.since - JUMP_MS && now <= doubt.until + PLAUSIBLE_GAP_MS;
}

/** The doubt after a reading. The more a wrong clock would destroy, the longer there is to mend it. */
function doubtAfter({ now, jump, notedAt }: ClockReading, earlier?: Doubt): Doubt | undefined {
  if (earlier && jump === 0 && concerns(earlier, now)) return earlier;
  const jumped = jump === 0 ? 0 : jump + (earlier?.jumped ?? 0);
  // A jump that ends at the noted time is a correction.
  const ahead = Math.min(jumped, now - notedAt);
  const gap = Math.abs(now - notedAt);
  // An hour for each day of a jump, and a quarter of one for each day of a gap.
  const length = Math.max(
    ahead > JUMP_MS ? Math.max(MS_PER_HOUR, ahead / 24) : 0,
    gap > USUAL_GAP_MS ? gap / 96 : 0,
  );
  return length > 0 ? { since: now, until: now + Math.min(length, LONGEST_DOUBT_MS), jumped } : undefined;
}

/** Whether asking for a run is proof enough of the date. A nightly job asks under a wrong clock too. */
function isEndedByRun(doubt: Doubt, { now, notedAt }: ClockReading): boolean {
  return doubt.jumped === 0 && Math.abs(now - notedAt) <= PLAUSIBLE_GAP_MS;
}
