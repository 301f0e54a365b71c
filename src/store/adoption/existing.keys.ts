import { Injectable, Logger } from '@nestjs/common';
import { Settings } from '../../config/settings';
import { ConflictError, SetupError } from '../../errors';
import { DayNames } from '../../layout/day.names';
import type { EventDay } from '../../layout/day.pattern';
import { Keys } from '../../layout/keys';
import { RedisConnection } from '../../redis/redis.connection';
import { DayScanner } from '../catalog/day.scanner';
import { FormatRecord } from '../format/format.record';
import { DatabaseCheck } from './database.check';
import { KeySurvey } from './key.survey';
import { ValueCheck } from './value.check';

/** Day keys that another program wrote. Their names do not say what their bits mean, so that is checked or logged. */
@Injectable()
export class ExistingKeys {
  private readonly logger = new Logger('Store');
  /** With string ids: a day of each event that only another program has written, as of the latest scan. */
  private foreign = new Map<string, EventDay>();

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly scanner: DayScanner,
    private readonly keySurvey: KeySurvey,
    private readonly format: FormatRecord,
    private readonly database: DatabaseCheck,
    private readonly values: ValueCheck,
    private readonly settings: Settings,
  ) {}

  /** Refuses settings under which the stored data, or another program's, would be misread. Writes nothing. */
  async checkAtStart(): Promise<void> {
    const { layout, userIds, adoptedEvents } = this.settings;
    const hasRecord = await this.format.checkAtStart();
    if (!hasRecord) await this.database.check();
    if (layout === 'flat' && userIds === 'string') {
      await this.findForeign();
      const day = adoptedEvents.map((event) => this.foreign.get(event)).find(Boolean);
      if (day) throw this.integerBits(day);
    } else if (layout === 'flat' && !hasRecord) {
      const days = (await this.scanner.allDays()).filter(({ event }) => adoptedEvents.includes(event));
      await this.values.checkBeforeAdopting(days.map(({ event, day }) => this.keys.shard(0).day(event, day)));
    }
    const example = layout === 'sharded' && !hasRecord ? await this.flatDay() : undefined;
    if (!example) return;
    throw new SetupError(
      `LAYOUT=sharded would not read flat day keys such as ${example}; use LAYOUT=flat, or copy them with \`LAYOUT=flat rollcall reshard --to-prefix v2:\``,
    );
  }

  /** Logs what is adopted, and what looks like days but is not read. */
  async survey(): Promise<void> {
    if (this.settings.layout === 'sharded') return;
    if (this.settings.userIds === 'string') return this.findForeign();
    const { summary, warnings } = await this.keySurvey.take();
    this.logger.log(summary);
    for (const warning of warnings) this.logger.warn(warning);
  }

  /** With string ids, the bits of another program's integer ids would be credited to strangers. */
  async checkBeforeOwning(day: EventDay): Promise<void> {
    if (this.settings.userIds !== 'string' || this.settings.layout !== 'flat') return;
    const shard = this.keys.shard(0);
    for (const suspect of [this.foreign.get(day.event) ?? [], day].flat()) {
      if (!(await this.redis.run((client) => client.exists(shard.day(suspect.event, suspect.day))))) continue;
      // Asked second, since another replica may be recording the event's first login.
      if (await this.redis.run((client) => client.sismember(this.keys.knownEvents, day.event))) return;
      if (await this.redis.run((client) => client.exists(shard.days(day.event)))) return;
      throw this.integerBits(suspect);
    }
  }

  /** A flat day key of an adopted event, if there is one. */
  async flatDay(): Promise<string | undefined> {
    const { keyPrefix, dayKey, defaultEvent, adoptedEvents } = this.settings;
    const names = new DayNames(dayKey, defaultEvent);
    for (const glob of names.globs) {
      for await (const key of this.redis.scan(keyPrefix + glob, 'string')) {
        if (adoptedEvents.includes(names.parse(key.slice(keyPrefix.length))?.event ?? '')) return key;
      }
    }
    return undefined;
  }

  private async findForeign(): Promise<void> {
    const days = await this.scanner.allDays();
    const recorded = await this.scanner.recordedAmong(days);
    this.foreign = new Map(days.filter(({ event }) => !recorded.has(event)).map((day) => [day.event, day]));
  }

  private integerBits({ event, day }: EventDay): ConflictError {
    return new ConflictError(
      `USER_IDS=string cannot take over day keys such as ${this.keys.shard(0).day(event, day)}, ` +
        'whose bits are integer ids; use another event or KEY_PREFIX',
    );
  }
}
