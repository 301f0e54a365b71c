import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { IANAZone } from 'luxon';
import { isSameZone } from '../../calendar/zone';
import { Settings } from '../../config/settings';
import { SetupError } from '../../errors';
import { Keys } from '../../layout/keys';
import { RedisConnection } from '../../redis/redis.connection';
import { DICTIONARY_SHAPES, type DictionaryShape } from '../../users/dictionary.shape';
import { ExistingKeys } from './existing.keys';

/** test/dumps/README.md says when to raise it. */
export const FORMAT_VERSION = 1;

/** The record's layout while `rollcall reshard` copies. */
export const UNFINISHED = 'half-copied';

const STORED_SETTINGS = [
  ['TIME_ZONE', 'timeZone'],
  ['USER_IDS', 'userIds'],
  ['ID_BASE', 'idBase'],
  ['LAYOUT', 'layout'],
] as const;

type StoredField = (typeof STORED_SETTINGS)[number][1];

/** What gives stored bits their meaning. */
interface Format extends Pick<Settings, StoredField> {
  version: number;
  dictionary?: DictionaryShape;
}

function isSame(field: StoredField, stored: Format, own: Format): boolean {
  if (field !== 'timeZone') return stored[field] === own[field];
  return IANAZone.isValidZone(stored.timeZone) && isSameZone(stored.timeZone, own.timeZone);
}

/** Keeps the settings that the data was written with, and refuses others. */
@Injectable()
export class FormatRecord {
  private readonly own: Format;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly existing: ExistingKeys,
    private readonly settings: Settings,
  ) {
    const { timeZone, userIds, idBase, layout } = settings;
    const dictionary = userIds === 'string' ? DICTIONARY_SHAPES[layout] : undefined;
    this.own = { version: FORMAT_VERSION, timeZone, userIds, idBase, layout, dictionary };
  }

  async checkAtStart(): Promise<void> {
    const stored = await this.redis.run((client) => client.get(this.keys.format));
    if (stored !== null) this.compare(stored);
    for (const event of this.settings.adoptedEvents) await this.existing.checkBeforeOwning(event);
    if (stored !== null) return;
    await this.existing.checkAtFirstStart();
    await this.ensure();
  }

  /** Writes the record unless there is one, as after a FLUSHALL while the service runs. */
  async ensure(): Promise<void> {
    const record = JSON.stringify(this.own);
    const stored = await this.redis.run((client) => client.set(this.keys.format, record, 'NX', 'GET'));
    if (stored !== null) this.compare(stored);
  }

  private compare(record: string): void {
    const { own } = this;
    const stored = this.parse(record);
    if ((stored.layout as string) === UNFINISHED) {
      throw new SetupError(
        'The data in Redis is half-copied: let `rollcall reshard` finish, or run it again',
      );
    }
    const differences = STORED_SETTINGS.filter(([, field]) => !isSame(field, stored, own)).map(
      ([setting, field]) => `${setting}=${stored[field]}, not ${own[field]}`,
    );
    if (differences.length > 0) {
      const afresh = this.settings.redis.kind === 'private' ? 'DATA_DIR' : 'KEY_PREFIX';
      throw new SetupError(
        `The data in Redis was stored with ${differences.join('; ')}. Another value would change what its ` +
          `bits mean: set it back, or start afresh under another ${afresh}`,
      );
    }
    if (!isDeepStrictEqual(stored.dictionary, own.dictionary)) {
      throw new SetupError(`${this.keys.format} describes a dictionary that this Rollcall cannot read`);
    }
  }

  private parse(record: string): Format {
    let stored: Partial<Format> | null = null;
    try {
      stored = JSON.parse(record) as Partial<Format> | null;
    } catch {
      // Refused below.
    }
    const version = stored?.version;
    // Checked first, since a newer record may have other fields.
    if (typeof version === 'number' && version > FORMAT_VERSION) {
      throw new SetupError(
        `The data in Redis has the newer format ${version}, and this Rollcall knows ${FORMAT_VERSION}; upgrade it`,
      );
    }
    if (typeof version !== 'number' || STORED_SETTINGS.some(([, field]) => stored?.[field] === undefined)) {
      throw new SetupError(`${this.keys.format} is not Rollcall's format record; set another KEY_PREFIX`);
    }
    return stored as Format;
  }
}
