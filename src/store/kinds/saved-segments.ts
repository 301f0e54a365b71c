import { createHash, randomUUID } from 'node:crypto';
import { chunksOf } from '../../lists';
import { loadScripts } from '../../redis/script';
import { AGAIN, retry, type RetryLimit } from '../../retry';
import type { Base } from '../base/base';
import { FORMAT_WITH_TRAITS_AND_SNAPSHOTS } from '../base/format/format';
import type { Copier } from './copier';
import lua from './saved-segments.lua';

const SCRIPTS = loadScripts<{ change: 0 | 1 }>(lua);

/** The field that holds the index. No segment can have this name. */
const INDEX = '*';
const DEFINITIONS_PER_READ = 50;
const WHILE_OTHERS_SAVE: RetryLimit = {
  attempts: 50,
  cause: 'Too many saved segments are being changed at once',
};

export interface Definition {
  name: string;
  /** As the caller wrote it, so that relative days stay relative. */
  segment: unknown;
  description: string | null;
  rollup: boolean;
  /** New each time that it is saved. */
  version: string;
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

/** The definitions of saved segments. They hold no users, so no work but a copy goes through them. */
export class SavedSegments {
  readonly copier = savedCopier(this);
  private readonly key: string;

  constructor(private readonly base: Base) {
    this.key = base.keys.of('savedSegments');
  }

  async get(name: string): Promise<Definition | undefined> {
    const record = name === INDEX ? null : await this.field(name);
    return record === null ? undefined : definitionOf(record);
  }

  /** Sorted. */
  async names(): Promise<string[]> {
    const fields = await this.base.redis.run((client) => client.hkeys(this.key));
    return fields.filter((field) => field !== INDEX).sort();
  }

  /** Sorted by name. */
  async all(): Promise<Definition[]> {
    const records: (string | null)[] = [];
    for (const names of chunksOf(await this.names(), DEFINITIONS_PER_READ)) {
      records.push(...(await this.base.redis.run((client) => client.hmget(this.key, ...names))));
    }
    return records.flatMap((record) => (record === null ? [] : definitionOf(record)));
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
    await retry(WHILE_OTHERS_SAVE, async () => {
      const before = await this.field(INDEX);
      const dependents = await check?.();
      if (definition)
        await this.base.format.admit({ version: definition.rollup ? FORMAT_WITH_TRAITS_AND_SNAPSHOTS : 1 });
      const revision = randomUUID();
      const others = rollupsIn(before)
        .filter((rollup) => rollup.name !== name)
        .map((rollup) => (dependents?.includes(rollup.name) ? { ...rollup, revision } : rollup));
      const after: Index = {
        revision,
        rollups: definition?.rollup ? [...others, { name, revision }] : others,
      };
      const args = {
        indexAsRead: before ?? '',
        index: JSON.stringify(after),
        name,
        definition: definition && JSON.stringify(definition),
      };
      return (await this.base.redis.script(SCRIPTS.change, { saved: this.key }, args)) || AGAIN;
    });
  }

  private field(name: string): Promise<string | null> {
    return this.base.redis.run((client) => client.hget(this.key, name));
  }
}

/** An older release stores no version, so the hash of its record stands in. */
function definitionOf(record: string): Definition {
  const { version, ...rest } = JSON.parse(record) as Omit<Definition, 'version'> & { version?: string };
  return { ...rest, version: version ?? createHash('sha256').update(record).digest('hex').slice(0, 32) };
}

function rollupsIn(index: string | null): SavedRollup[] {
  return index === null ? [] : (JSON.parse(index) as Index).rollups;
}

function savedCopier(saved: SavedSegments): Copier {
  return {
    list: async () => (await saved.names()).map((name) => ({ name })),
    async *read(name) {
      const definition = await saved.get(name);
      if (definition) yield { name, bytes: Buffer.from(JSON.stringify(definition)) };
    },
    write: ({ name, bytes }) => saved.change(name, JSON.parse(bytes.toString()) as Definition),
  };
}
