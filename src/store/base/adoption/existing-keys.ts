import { Injectable, Logger } from '@nestjs/common';
import type { Day } from '../../../calendar/day';
import { Settings } from '../../../config/settings';
import { ConflictError, SetupError } from '../../../errors';
import { DayNames } from '../day-names';
import type { EventDay } from '../../../layout/day.pattern';
import { Keys } from '../keys';
import { RedisConnection } from '../../../redis/connection';
import { Catalog } from '../catalog/catalog';
import { eventsAmong, KeyScanner } from '../catalog/scanner';
import { FormatRecord } from '../format/format-record';
import { DatabaseCheck } from '../../adoption/database.check';
import { KeySurvey } from './key-survey';
import { ValueCheck } from '../../adoption/value.check';

/** Day keys that another program wrote. Their names do not say what their bits mean, so that is checked or logged. */
@Injectable()
export class ExistingKeys {
  private readonly logger = new Logger('Store');
  /** With string ids: a day of each event that only another program has written, as of the latest scan. */
  private foreign?: Promise<Map<string, Day>>;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly catalog: Catalog,
    private readonly scanner: KeyScanner,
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
      await this.checkAdoptedAreOwn();
    } else if (layout === 'flat' && !hasRecord) {
      const found = (await this.scanner.allDays()).get(0);
      const keys = adoptedEvents.flatMap((event) =>
        [...(found?.get(event) ?? [])].map((day) => this.keys.shard(0).day(event, day)),
      );
      await this.values.checkBeforeAdopting(keys);
    }
    const example = layout === 'sharded' && !hasRecord ? await this.flatDay() : undefined;
    if (!example) return;
    throw new SetupError(
      `LAYOUT=sharded would not read flat day keys such as ${example}; use LAYOUT=flat, or copy them with \`LAYOUT=flat rollcall reshard --to-prefix v2:\``,
    );
  }

  /** Logs what is adopted, and what looks like days but is not read. */
  async survey(signal: AbortSignal): Promise<void> {
    if (this.settings.layout === 'sharded') return;
    if (this.settings.userIds === 'string') {
      await this.findForeign(signal);
      return;
    }
    const { summary, warnings } = await this.keySurvey.take(signal);
    this.logger.log(summary);
    for (const warning of warnings) this.logger.warn(warning);
  }

  /** With string ids, the bits of another program's integer ids would be credited to strangers. */
  async checkBeforeOwning({ event, day }: EventDay): Promise<void> {
    if (this.settings.userIds !== 'string' || this.settings.layout !== 'flat') return;
    const shard = this.keys.shard(0);
    if (await this.redis.run((client) => client.sismember(this.keys.knownEvents, event))) return;
    for (const suspect of [(await (this.foreign ?? this.findForeign())).get(event) ?? [], day].flat()) {
      if (!(await this.redis.run((client) => client.exists(shard.day(event, suspect))))) continue;
      // Asked again, since another replica may be recording the event's first login.
      if (await this.redis.run((client) => client.sismember(this.keys.knownEvents, event))) return;
      if (await this.redis.run((client) => client.exists(shard.days(event)))) return;
      throw this.integerBits({ event, day: suspect });
    }
  }

  /** A flat day key of an adopted event, if there is one. */
  async flatDay(): Promise<string | undefined> {
    const { keyPrefix, dayKey, defaultEvent, adoptedEvents } = this.settings;
    const names = new DayNames(dayKey, defaultEvent);
    for (const glob of names.globsOf()) {
      for await (const keys of this.redis.scan(keyPrefix + glob, 'string')) {
        const key = keys.find((key) =>
          adoptedEvents.includes(names.parse(key.slice(keyPrefix.length))?.event ?? ''),
        );
        if (key) return key;
      }
    }
    return undefined;
  }

  /** It scans only for events that were never recorded, so that a restart need not wait. */
  private async checkAdoptedAreOwn(): Promise<void> {
    const recorded = await this.catalog.admitted();
    for (const event of this.settings.adoptedEvents.filter((name) => !recorded.includes(name))) {
      const [day] = (await this.scanner.allDays(undefined, event)).get(0)?.get(event) ?? [];
      if (day !== undefined && (await this.scanner.foreignAmong([event])).length > 0)
        throw this.integerBits({ event, day });
    }
  }

  private findForeign(signal?: AbortSignal): Promise<Map<string, Day>> {
    const scan = this.scanner.allDays(signal).then(async (found) => {
      const events = await this.scanner.foreignAmong(eventsAmong(found), signal);
      return new Map(events.map((event) => [event, [...found.get(0)!.get(event)!][0]!]));
    });
    scan.catch(() => (this.foreign = undefined));
    return (this.foreign = scan);
  }

  private integerBits({ event, day }: EventDay): ConflictError {
    return new ConflictError(
      `USER_IDS=string cannot take over day keys such as ${this.keys.shard(0).day(event, day)}, ` +
        'whose bits are integer ids; use another event or KEY_PREFIX',
    );
  }
}
