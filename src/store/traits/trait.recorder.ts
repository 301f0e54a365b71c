import { Injectable } from '@nestjs/common';
import { Settings } from '../../config/settings';
import { UnavailableError } from '../../errors';
import { Keys } from '../base/keys';
import { Layout } from '../../users/layout';
import { groupBy } from '../../lists';
import type { Trait } from '../../sets/user-set';
import { Dictionary } from '../base/dictionary/dictionary';
import { IntegerIds } from '../../users/integer-ids';
import type { UserId } from '../../users/user-ids';
import { Shards } from '../base/catalog/shards';
import { FormatRecord } from '../base/format/format-record';
import { TraitCatalog } from '../kinds/traits/trait-catalog';
import { TRAITS_VERSION, TraitWriter } from '../kinds/traits/trait-writer';
import type { Numbered } from './trait.writes';

const MAX_ENROLMENTS = 5;

/** How many values to pass at once: enough for most to be written as bytes, and few enough not to hold up logins. */
export const VALUES_PER_RECORD = 100_000;

/** Values of one trait: `ids[i]` gets `values[i]`, or with null loses the trait. A user's last entry wins. */
export interface Assignment {
  name: string;
  ids: readonly UserId[];
  values: readonly (string | null)[];
}

interface Update {
  trait: Trait;
  numbers: Map<UserId, number>;
}

/** Undefined for a string id that has no offset, and only loses traits. */
type OffsetOf = (id: UserId) => number | undefined;

/** Sets and clears users' traits. */
@Injectable()
export class TraitRecorder {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly writer: TraitWriter,
    private readonly format: FormatRecord,
    private readonly shards: Shards,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly integers: IntegerIds,
    private readonly dictionary: Dictionary,
    private readonly settings: Settings,
  ) {}

  /** Takes one assignment for each trait. After a failure some users may have their values; repeating is safe. */
  async record(assignments: readonly Assignment[], signal?: AbortSignal): Promise<void> {
    let updates = await this.number(assignments);
    for (let enrolment = 0; enrolment < MAX_ENROLMENTS; enrolment++) {
      const offsetOf = await this.locate(updates);
      const refused = new Set<UserId>();
      for (const update of updates) {
        signal?.throwIfAborted();
        for (const id of await this.write(update, offsetOf)) refused.add(id);
      }
      if (refused.size === 0) return;
      // These users were erased meanwhile, and come back as new ones.
      await this.dictionary.forgetErased([...refused]);
      updates = updates.map(({ trait, numbers }) => ({
        trait,
        numbers: new Map([...numbers].filter(([id]) => refused.has(id))),
      }));
    }
    throw new UnavailableError('Some of these users are being erased; try again shortly');
  }

  private async number(assignments: readonly Assignment[]): Promise<Update[]> {
    const wanted = assignments
      .map(({ name, values }) => ({ name, values: [...new Set(values)].filter((value) => value !== null) }))
      .filter(({ values }) => values.length > 0);
    let admitted: Trait[] = [];
    const register = async (): Promise<void> => {
      admitted = await this.catalog.admit(wanted);
    };
    if (wanted.length > 0) await this.format.admit({ version: TRAITS_VERSION, register });

    const updates: Update[] = [];
    for (const { name, ids, values } of assignments) {
      const trait = admitted.find((known) => known.name === name) ?? (await this.catalog.find(name));
      if (!trait) continue;
      const numberOf = new Map<string | null, number>(trait.values.map((value, index) => [value, index + 1]));
      const numbers = new Map<UserId, number>();
      ids.forEach((id, index) => numbers.set(id, numberOf.get(values[index]!) ?? 0));
      updates.push({ trait, numbers });
    }
    return updates;
  }

  private async locate(updates: readonly Update[]): Promise<OffsetOf> {
    if (this.settings.userIds === 'integer') return (id) => this.integers.offsetsOf([id])[0];
    const [gaining, losing] = [new Set<UserId>(), new Set<UserId>()];
    for (const { numbers } of updates)
      numbers.forEach((number, id) => (number > 0 ? gaining : losing).add(id));
    const others = [...losing].filter((id) => !gaining.has(id));
    const enrolled = await this.dictionary.enrol([...gaining], () => this.format.check());
    const found = [...enrolled, ...(await this.dictionary.find(others))];
    const offsets = new Map([...gaining, ...others].map((id, index) => [id, found[index]]));
    return (id) => offsets.get(id);
  }

  private async write({ trait, numbers }: Update, offsetOf: OffsetOf): Promise<string[]> {
    const users: (Numbered & { shard: number })[] = [];
    numbers.forEach((number, id) => {
      const offset = offsetOf(id);
      if (offset === undefined) return;
      const claim = typeof id === 'string' ? { id, entry: this.dictionary.entryOfOffset(offset) } : undefined;
      users.push({ shard: this.layout.shardOf(offset), bit: this.layout.bitOf(offset), number, claim });
    });
    const byShard = groupBy(users, ({ shard }) => shard);
    const shards = [...byShard.keys()].map((index) => this.keys.shard(index));
    const refused = await this.shards.map(
      (shard) => this.writer.write(shard, trait, byShard.get(shard.index)!),
      shards,
    );
    return refused.flat();
  }
}
