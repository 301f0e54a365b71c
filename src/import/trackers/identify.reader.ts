import { LIMITS } from '../../config/limits';
import type { Trait } from '../../sets/user-set';
import { parseTraitValue, tooManyTraits, tooManyValues } from '../../store/traits/trait.value';
import { checkDecoded } from '../rows/cells';
import { valueAt } from '../tables/json/fields';
import type { Fields } from '../tables/table';

/** Each trait's new value; null clears it. */
export type TraitValues = [name: string, value: string | null][];

/** Picks the listed traits from `identify` messages, and refuses a message that would pass a limit. */
export class IdentifyReader {
  private readonly values: Map<string, Set<string>>;

  constructor(
    private readonly names: readonly string[],
    stored: readonly Trait[],
  ) {
    this.values = new Map(stored.map(({ name, values }) => [name, new Set(values)]));
  }

  hasTraits(message: Fields): boolean {
    return this.names.some((name) => givenIn(message, name) !== undefined);
  }

  read(message: Fields): TraitValues {
    const traits = this.names.flatMap((name): TraitValues => {
      const given = givenIn(message, name);
      if (typeof given === 'string') checkDecoded(given, `traits.${name}`);
      return given === undefined
        ? []
        : [[name, parseTraitValue(given === '' ? null : given, `traits.${name}`)]];
    });
    this.admit(traits.filter((trait): trait is [string, string] => trait[1] !== null));
    return traits;
  }

  private admit(traits: [name: string, value: string][]): void {
    let count = this.values.size;
    for (const [name, value] of traits) {
      const known = this.values.get(name);
      if (!known && ++count > LIMITS.traits) throw tooManyTraits(name);
      if (known && !known.has(value) && known.size >= LIMITS.traitValues) throw tooManyValues(name);
    }
    for (const [name, value] of traits)
      this.values.set(name, (this.values.get(name) ?? new Set<string>()).add(value));
  }
}

/** RudderStack's format has the traits under `context`. */
function givenIn(message: Fields, name: string): unknown {
  const own = valueAt(message, `traits.${name}`);
  return own === undefined ? valueAt(message, `context.traits.${name}`) : own;
}
