import { Injectable, Logger } from '@nestjs/common';
import { Settings } from '../../config/settings';
import { ConflictError, SetupError } from '../../errors';
import { Keys } from '../../layout/keys';
import { RedisConnection } from '../../redis/redis.connection';

/** Day keys that another program wrote. They say nothing of their meaning, so it is checked or said aloud. */
@Injectable()
export class ExistingKeys {
  private readonly logger = new Logger('Store');

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly settings: Settings,
  ) {}

  async checkAtFirstStart(): Promise<void> {
    const { adoptedEvents, layout, idBase, timeZone } = this.settings;
    const { plain, padded } = await this.daysOf(adoptedEvents);
    const [[example], [paddedExample]] = [plain, padded];
    if (paddedExample) {
      this.logger.warn(
        `Not reading ${padded.size} zero-padded day keys such as ${paddedExample}; rename them without the zeros`,
      );
    }
    // A replica that started a moment earlier may have written these keys itself.
    if (!example || (await this.redis.run((client) => client.exists(this.keys.format)))) return;
    if (layout === 'sharded') {
      throw new SetupError(
        `LAYOUT=sharded would not read flat day keys such as ${example}; use LAYOUT=flat, or \`rollcall reshard\``,
      );
    }
    this.logger.log(
      `Adopting ${plain.size} existing day keys, assuming ID_BASE=${idBase} and TIME_ZONE=${timeZone}`,
    );
  }

  /** With string ids, the bits of another program's integer ids would be credited to strangers. */
  async checkBeforeOwning(event: string): Promise<void> {
    const { userIds, layout } = this.settings;
    if (userIds !== 'string' || layout !== 'flat' || (await this.isOwn(event))) return;
    const [example] = (await this.daysOf([event])).plain;
    // Asked again, since another replica may have recorded the event meanwhile.
    if (!example || (await this.isOwn(event))) return;
    throw new ConflictError(
      `USER_IDS=string cannot take over day keys such as ${example}, whose bits are integer ids; ` +
        'use another event or KEY_PREFIX',
    );
  }

  private async isOwn(event: string): Promise<boolean> {
    return (await this.redis.run((client) => client.zscore(this.keys.shard(0).events, event))) !== null;
  }

  private async daysOf(events: readonly string[]): Promise<Record<'plain' | 'padded', Set<string>>> {
    const days = { plain: new Set<string>(), padded: new Set<string>() };
    for await (const key of this.redis.scan(this.keys.flatDayPattern, 'string')) {
      const found = this.keys.parseFlatDay(key);
      if (found && events.includes(found.event)) days[found.isPadded ? 'padded' : 'plain'].add(key);
    }
    return days;
  }
}
