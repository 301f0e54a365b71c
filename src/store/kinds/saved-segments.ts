import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { UnavailableError } from '../../errors';
import { Keys } from '../base/keys';
import { chunksOf } from '../../lists';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { FormatRecord } from '../base/format/format-record';

const CHANGE = loadScript<1 | null>(`${__dirname}/../saved`, 'change-saved');

/** The field that holds the index. No segment can have this name. */
const INDEX = '*';
const DEFINITIONS_PER_READ = 50;
const MAX_ATTEMPTS = 50;

export interface Definition {
  name: string;
  /** As the caller wrote it, so that relative days stay relative. */
  segment: unknown;
  description: string | null;
  rollup: boolean;
}

/** A definition that has `rollup`, and the revision that last changed it or one that it uses. */
export interface SavedRollup {
  name: string;
  revision: string;
}

interface Index {
  /** Random, and new with each change of any definition. */
  revision: string;
  rollups: SavedRollup[];
}

/** The definitions of saved segments. */
@Injectable()
export class SavedSegments {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly format: FormatRecord,
  ) {}

  async get(name: string): Promise<Definition | undefined> {
    const record = name === INDEX ? null : await this.field(name);
    return record === null ? undefined : (JSON.parse(record) as Definition);
  }

  /** Sorted. */
  async names(): Promise<string[]> {
    const fields = await this.redis.run((client) => client.hkeys(this.keys.savedSegments));
    return fields.filter((field) => field !== INDEX).sort();
  }

  /** Sorted by name. */
  async all(): Promise<Definition[]> {
    const records: (string | null)[] = [];
    for (const names of chunksOf(await this.names(), DEFINITIONS_PER_READ)) {
      records.push(...(await this.redis.run((client) => client.hmget(this.keys.savedSegments, ...names))));
    }
    return records.flatMap((record) => (record === null ? [] : (JSON.parse(record) as Definition)));
  }

  async rollups(): Promise<SavedRollup[]> {
    return rollupsIn(await this.field(INDEX));
  }

  /**
   * Stores a definition, or with none deletes it, if `check` does not throw. No other definition
   * changes in between, so two replicas cannot together make a circle or pass a limit. `check` gives the
   * names of those that use this one, whose snapshots are then out of date.
   */
  async change(
    name: string,
    definition: Definition | undefined,
    check?: () => Promise<string[]>,
  ): Promise<void> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const before = await this.field(INDEX);
      const dependents = await check?.();
      // A release that knows only format 1 would leave an erased user in a snapshot.
      if (definition) await this.format.admit({ version: definition.rollup ? 2 : 1 });
      const revision = randomUUID();
      const others = rollupsIn(before)
        .filter((rollup) => rollup.name !== name)
        .map((rollup) => (dependents?.includes(rollup.name) ? { ...rollup, revision } : rollup));
      const after: Index = {
        revision,
        rollups: definition?.rollup ? [...others, { name, revision }] : others,
      };
      const args = [
        before ?? '',
        JSON.stringify(after),
        name,
        ...(definition ? [JSON.stringify(definition)] : []),
      ];
      if (await this.redis.script(CHANGE, [this.keys.savedSegments], args)) return;
    }
    throw new UnavailableError('Too many saved segments are being changed at once; try again shortly');
  }

  private field(name: string): Promise<string | null> {
    return this.redis.run((client) => client.hget(this.keys.savedSegments, name));
  }
}

function rollupsIn(index: string | null): SavedRollup[] {
  return index === null ? [] : (JSON.parse(index) as Index).rollups;
}
