import { LIMITS } from '../../../config/limits';
import { entryOf, sumOf } from '../../../lists';
import type { Trait } from '../../../sets/stored-set';
import { forEachInTurns } from '../../../turns';
import type { Base } from '../../base/base';
import { FORMAT_WITH_TRAITS_AND_SNAPSHOTS, FORMAT_WITH_VALUE_DICTIONARIES } from '../../base/format/format';
import { damaged } from './digits';
import { listedNumbers, roomBeside, tooManyValues, type TraitCatalog } from './trait-catalog';
import { LISTED_VALUES, type ValueDictionary } from './value-dictionary';

/** About 20 MB of UUIDs. */
const MAX_REMEMBERED = 250_000;

/** Distinct values of one trait. */
interface Wanted {
  name: string;
  values: readonly string[];
}

export interface NumberedValues {
  /** Its size covers the numbers. */
  trait: Trait;
  numbers: Map<string, number>;
}

/** Numbers from the dictionaries, by their traits' ids. They hold until an interruption, which may lose them. */
interface Remembered {
  interruptions: number;
  byTrait: Map<string, Map<string, number>>;
}

/** The oldest format whose readers understand a trait. */
export const formatFor = ({ size }: Trait): number =>
  size > LISTED_VALUES ? FORMAT_WITH_VALUE_DICTIONARIES : FORMAT_WITH_TRAITS_AND_SNAPSHOTS;

/** Gives new traits ids and new values numbers. It remembers numbers, since each part of a file has much the same values. */
export class Numbering {
  private remembered?: Remembered;

  constructor(
    private readonly base: Base,
    private readonly catalog: TraitCatalog,
    private readonly dictionary: ValueDictionary,
  ) {}

  /** Past a limit it refuses, and stores none of the values. A trait that is deleted meanwhile is left out. */
  async number(wanted: readonly Wanted[]): Promise<NumberedValues[]> {
    const remembered = this.recall();
    let traits = new Map<string, Trait>();
    const register = async (): Promise<void> => {
      traits = await this.list(wanted, remembered);
    };
    await this.base.format.admit({ version: FORMAT_WITH_TRAITS_AND_SNAPSHOTS, register });

    const listed = sumOf([...traits.values()].map(({ values }) => values.length));
    const bounds = { maxSize: LIMITS.traitValues, maxInAll: LIMITS.allTraitValues - listed };
    const numbered: NumberedValues[] = [];
    for (const { name, values } of wanted) {
      const trait = traits.get(name);
      if (!trait) continue;
      const { numbers, unknown } = await sortOut(values, trait, remembered);
      if (unknown.length > 0) {
        await this.base.format.admit({ version: FORMAT_WITH_VALUE_DICTIONARIES });
        const added = await this.dictionary.add(trait, unknown, bounds);
        if (added === 'deleted') continue;
        if (typeof added === 'string')
          throw added === 'damaged' ? damaged(trait) : tooManyValues(name, added);
        const own = entryOf(remembered.byTrait, trait.id, Map<string, number>);
        await forEachInTurns(unknown.entries(), undefined, ([index, value]) => {
          numbers.set(value, added[index]!);
          own.set(value, added[index]!);
        });
      }
      let { size } = trait;
      for (const number of numbers.values()) size = Math.max(size, number);
      numbered.push({ trait: { ...trait, size }, numbers });
    }
    return numbered;
  }

  /** Checks the limits, and fills the lists. Returns the wanted traits and, if any value may be new, all others too. */
  private async list(wanted: readonly Wanted[], remembered: Remembered): Promise<Map<string, Trait>> {
    const found = await Promise.all(wanted.map(({ name }) => this.catalog.find(name)));
    const open: Wanted[] = [];
    for (const [index, { name, values }] of wanted.entries()) {
      const { unknown } = await sortOut(values, found[index], remembered);
      if (unknown.length > 0) open.push({ name, values: unknown });
    }
    const known = found.filter((trait) => trait !== undefined);
    if (open.length === 0) return byName(known);

    const all = await this.catalog.all();
    await this.checkRoom(open, all);
    // Even the values that seemed known are sent, since the trait may have been made again meanwhile.
    const unfilled = wanted.filter(
      ({ name }, index) => open.some((own) => own.name === name) && (found[index]?.size ?? 0) < LISTED_VALUES,
    );
    const filled = unfilled.length > 0 ? await this.catalog.list(unfilled) : [];
    return byName([...all, ...known, ...filled]);
  }

  /** Only near a limit does it matter which of the values are really new. */
  private async checkRoom(open: readonly Wanted[], all: readonly Trait[]): Promise<void> {
    if (!refusalOf(open, all)) return;
    const fresh: Wanted[] = [];
    for (const { name, values } of open) {
      const trait = byName(all).get(name);
      const numbers = trait ? await this.catalog.numbersOf(trait, values) : [];
      fresh.push({ name, values: values.filter((_, index) => !numbers[index]) });
    }
    const refusal = refusalOf(fresh, all);
    if (refusal) throw refusal;
  }

  private recall(): Remembered {
    const { interruptions } = this.base.redis;
    const count = sumOf([...(this.remembered?.byTrait.values() ?? [])].map(({ size }) => size));
    if (this.remembered?.interruptions !== interruptions || count > MAX_REMEMBERED)
      this.remembered = { interruptions, byTrait: new Map() };
    return this.remembered;
  }
}

const byName = (traits: readonly Trait[]): Map<string, Trait> =>
  new Map(traits.map((trait) => [trait.name, trait]));

/** Divides values into those whose numbers are at hand, and the others. */
async function sortOut(
  values: readonly string[],
  trait: Trait | undefined,
  { byTrait }: Remembered,
): Promise<{ numbers: Map<string, number>; unknown: string[] }> {
  const [listed, others] = trait ? [listedNumbers(trait), byTrait.get(trait.id)] : [];
  const [numbers, unknown] = [new Map<string, number>(), [] as string[]];
  await forEachInTurns(values, undefined, (value) => {
    const number = listed?.get(value) ?? others?.get(value);
    if (number) numbers.set(value, number);
    else unknown.push(value);
  });
  return { numbers, unknown };
}

/** Undefined if all the values fit, were they new. */
function refusalOf(fresh: readonly Wanted[], all: readonly Trait[]): Error | undefined {
  const room = roomBeside(all);
  let inAll = 0;
  for (const { name, values } of fresh.filter(({ values }) => values.length > 0)) {
    inAll += values.length;
    if (values.length > (room.valuesOf(name) ?? LIMITS.traitValues)) return tooManyValues(name, 'trait');
    if (inAll > room.values) return tooManyValues(name, 'all');
  }
  return undefined;
}
