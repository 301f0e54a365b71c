import { Injectable } from '@nestjs/common';
import { Settings } from '../../../config/settings';
import { SetupError, UnavailableError } from '../../../errors';
import { Keys, type ShardKeys } from '../keys';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { Shards } from '../catalog/shards';
import { type Format, formatOf, parseFormat, UNFINISHED } from './format';
import { SettingsCheck } from '../../format/settings.check';

const REPLACE = loadScript<1 | null>(`${__dirname}/../../format`, 'replace-record');

export interface Admission {
  /** The oldest format whose readers understand what is about to be written. */
  version?: number;
  /**
   * Lists the new data, or refuses it. It runs before the record is written, so that no other
   * replica takes the store for empty.
   */
  register?: () => Promise<void>;
}

/** Keeps the settings that the data was written with, and refuses others. It is written with the first data. */
@Injectable()
export class FormatRecord {
  /** The latest record that was found to agree with this process's settings. */
  accepted: { record: string; version: number };
  private readonly own: Format;
  /** While this process copies into the store: the version that the copy needs so far. */
  private copiedVersion?: number;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly shards: Shards,
    private readonly settingsCheck: SettingsCheck,
    settings: Settings,
  ) {
    this.own = formatOf(settings);
    this.accepted = { record: JSON.stringify(this.own), version: this.own.version };
  }

  /** Refuses settings that disagree with the data, and writes nothing. Says whether there is a record. */
  async checkAtStart(): Promise<boolean> {
    return (await this.read()).record !== null;
  }

  /** As `checkAtStart`, for a replica that is running. Another replica may be right, so a retry may work. */
  async check(): Promise<void> {
    await whileRunning(this.read());
  }

  /** As `check`, at the cost of one GET in the shard's own slot. */
  async checkIn(shard: ShardKeys): Promise<void> {
    const copy = await this.redis.run((client) => client.get(shard.format));
    if (copy !== null && copy !== this.accepted.record) await this.check();
  }

  /** The format of what the store holds, a copy that this process is making included. */
  async version(): Promise<number> {
    return this.copiedVersion ?? (await whileRunning(this.read())).format.version;
  }

  /** Precedes a write: checks the record, and writes or raises it where needed. */
  async admit({ version = 1, register }: Admission = {}): Promise<void> {
    if (this.copiedVersion !== undefined) {
      this.copiedVersion = Math.max(this.copiedVersion, version);
      return register?.();
    }
    for (;;) {
      const { record, format, isStored } = await whileRunning(this.read());
      await register?.();
      if (isStored && format.version >= version) return;
      const wanted = { ...format, version: Math.max(format.version, version) };
      if (await this.replace(record, wanted)) return;
    }
  }

  /** Marks the store as half-copied, which no service opens. Returns the record that was there instead. */
  async beginCopy(): Promise<string | null> {
    const mark = JSON.stringify({ ...this.own, layout: UNFINISHED });
    this.copiedVersion = this.own.version;
    this.accepted = { record: mark, version: this.own.version };
    return this.redis.run((client) => client.set(this.keys.format, mark, 'NX', 'GET'));
  }

  /** Returns false if the store no longer bears the mark. */
  finishCopy(): Promise<boolean> {
    const version = this.copiedVersion!;
    this.copiedVersion = undefined;
    return this.replace(this.accepted.record, { ...this.own, version });
  }

  /** The record, and the format that writes must leave there. */
  private async read(): Promise<{ record: string | null; format: Format; isStored: boolean }> {
    const stored = await this.redis.run((client) => client.get(this.keys.format));
    const record = stored ?? (await this.copyInFirstShard());
    if (record === null) return { record, format: this.own, isStored: false };
    const format = parseFormat(record, this.keys.format);
    if (record !== this.accepted.record && !(await this.settingsCheck.agrees(format, this.own))) {
      const version = Math.max(format.version, this.own.version);
      return { record, format: { ...this.own, version }, isStored: false };
    }
    this.accepted = { record, version: format.version };
    return { record, format, isStored: stored !== null };
  }

  private async copyInFirstShard(): Promise<string | null> {
    const [shard] = await this.shards.list();
    return shard ? this.redis.run((client) => client.get(shard.format)) : null;
  }

  private async replace(earlier: string | null, format: Format): Promise<boolean> {
    const record = JSON.stringify(format);
    if (!(await this.redis.script(REPLACE, [this.keys.format], [earlier ?? '', record]))) return false;
    this.accepted = { record, version: format.version };
    // Without their copies, other replicas read the new record before their next write.
    const forget = (shard: ShardKeys): Promise<number> =>
      this.redis.run((client) => client.del(shard.format));
    if (earlier !== null) await this.shards.map(forget, await this.shards.list());
    return true;
  }
}

function whileRunning<Result>(check: Promise<Result>): Promise<Result> {
  return check.catch((error: unknown) => {
    throw error instanceof SetupError ? new UnavailableError(error.message) : error;
  });
}
