import { LIMITS } from '../../../config/limits';
import { entryOf, sumOf } from '../../../lists';
import type { Trait } from '../../../sets/stored-set';
import { forEachInTurns } from '../../../turns';
import type { Base } from '../../base/base';
import { FORMAT_WITH_TRAITS_AND_SNAPSHOTS, FORMAT_WITH_VALUE_DICTIONARIES } from '../../base/format/format';
import { damaged } from './digits';
import { listedNumbers, roomBeside, tooManyValues, type TraitCatalog } from './trait-catalog';
import { LISTED_VALUES, type ValueDictionary } from './value-dictionary';

/** About 25 MB of UUIDs. */
const MAX_REMEMBERED = 250_000;

/** Values of one trait, in which null has the number 0. */
interface Wanted {
  name: string;
  values: readonly (string | null)[];
}

/** How far the numbering of some values has come. */
interface Progress extends Wanted {
  /** Its size covers the numbers. */
  trait?: Trait;
  numbers: number[];
  /** The distinct values whose numbers are not at hand. */
  unknown: string[];
}

/** Numbers from the dictionaries, by their traits' ids. */
type Remembered = Map<string, Map<string, number>>;

/** The oldest format whose readers understand a trait. */
export const formatFor = ({ size }: Trait): number =>
  size > LISTED_VALUES ? FORMAT_WITH_VALUE_DICTIONARIES : FORMAT_WITH_TRAITS_AND_SNAPSHOTS;

/** Gives new traits ids and new values numbers. It remembers numbers, since each part of a file has much the same values. */
export class Numbering {
  private memory?: { interruptions: number; remembered: Remembered };

  constructor(
    private readonly base: Base,
    private readonly catalog: TraitCatalog,
    private readonly dictionary: ValueDictionary,
  ) {}

  /**
   * Past a limit it refuses, and stores none of the values. The trait is undefined if it was deleted meanwhile, or
   * does not exist and gets no value.
   */
  async number(wanted: readonly Wanted[]): Promise<Pick<Progress, 'trait' | 'numbers'>[]> {
    const remembered = this.recall();
    await this.base.format.check();
    const found = await Promise.all(wanted.map(({ name }) => this.catalog.find(name)));
    const all: Progress[] = [];
    for (const [index, own] of wanted.entries()) all.push(await progressOf(own, found[index], remembered));
    if (all.every(({ unknown }) => unknown.length === 0)) return all;

    const stored = await this.catalog.all();
    await this.checkRoom(all, stored);
    const filled = await this.fillLists(all);
    const latest = new Map([...stored, ...filled].map(({ name, values }) => [name, values.length]));
    const maxInAll = LIMITS.allTraitValues - sumOf([...latest.values()]);
    for (const [index, before] of all.entries()) {
      const trait = filled.find(({ name }) => name === before.name);
      const own = trait ? await progressOf(before, trait, remembered) : before;
      all[index] = own.unknown.length > 0 ? await this.addToDictionary(own, maxInAll, remembered) : own;
    }
    return all;
  }

  /** Only near a limit does it matter which of the unknown values are really new. */
  private async checkRoom(all: readonly Progress[], stored: readonly Trait[]): Promise<void> {
    if (!refusalOf(all, stored)) return;
    const exact: Progress[] = [];
    for (const own of all) {
      const trait = stored.find(({ name }) => name === own.name);
      const numbers = trait ? await this.catalog.numbersOf(trait, own.unknown) : [];
      exact.push({ ...own, unknown: own.unknown.filter((_, index) => !numbers[index]) });
    }
    const refusal = refusalOf(exact, stored);
    if (refusal) throw refusal;
  }

  /** Returns the traits whose lists had room. Known values are sent too, since a trait may have been deleted meanwhile. */
  private async fillLists(all: readonly Progress[]): Promise<Trait[]> {
    const open = all
      .filter(({ trait, unknown }) => unknown.length > 0 && (trait?.size ?? 0) < LISTED_VALUES)
      .map(({ name, values }) => ({ name, values: firstDistinct(values, LISTED_VALUES) }));
    let filled: Trait[] = [];
    const register = async (): Promise<void> => {
      filled = await this.catalog.list(open);
    };
    if (open.length > 0)
      await this.base.format.admit({ version: FORMAT_WITH_TRAITS_AND_SNAPSHOTS, register });
    return filled;
  }

  private async addToDictionary(own: Progress, maxInAll: number, remembered: Remembered): Promise<Progress> {
    const trait = own.trait!;
    await this.base.format.admit({ version: FORMAT_WITH_VALUE_DICTIONARIES });
    const added = await this.dictionary.add(trait, own.unknown, { maxSize: LIMITS.traitValues, maxInAll });
    if (added === 'deleted') return { ...own, trait: undefined };
    if (typeof added === 'string')
      throw added === 'damaged' ? damaged(trait) : tooManyValues(own.name, added);
    const numbers = entryOf(remembered, trait.id, Map<string, number>);
    await forEachInTurns(added.keys(), undefined, (index) => numbers.set(own.unknown[index]!, added[index]!));
    return progressOf(own, trait, remembered);
  }

  /** It begins anew after an interruption, which may have lost some of the numbers. */
  private recall(): Remembered {
    const { interruptions } = this.base.redis;
    const count = sumOf([...(this.memory?.remembered.values() ?? [])].map(({ size }) => size));
    if (this.memory?.interruptions !== interruptions || count > MAX_REMEMBERED)
      this.memory = { interruptions, remembered: new Map() };
    return this.memory.remembered;
  }
}

/** Fills in the numbers that are listed or remembered. */
async function progressOf(
  { name, values }: Wanted,
  trait: Trait | undefined,
  remembered: Remembered,
): Promise<Progress> {
  const listed = trait && listedNumbers(trait);
  // A list with room is out of date if the trait has a dictionary, and must be read again.
  const others = trait?.values.length === LISTED_VALUES ? remembered.get(trait.id) : undefined;
  const [numbers, unknown] = [[] as number[], new Set<string>()];
  let size = trait?.size ?? 0;
  await forEachInTurns(values, undefined, (value) => {
    const number = value === null ? 0 : (listed?.get(value) ?? others?.get(value));
    if (number === undefined) unknown.add(value!);
    else size = Math.max(size, number);
    numbers.push(number ?? 0);
  });
  return { name, values, trait: trait && { ...trait, size }, numbers, unknown: [...unknown] };
}

function firstDistinct(values: Wanted['values'], most: number): string[] {
  const distinct = new Set<string>();
  for (const value of values) if (value !== null && distinct.add(value).size === most) break;
  return [...distinct];
}

/** Undefined if the unknown values fit, even if all of them are new. */
function refusalOf(all: readonly Progress[], stored: readonly Trait[]): Error | undefined {
  const room = roomBeside(stored);
  let inAll = 0;
  for (const { name, unknown } of all) {
    inAll += unknown.length;
    if (unknown.length > (room.valuesOf(name) ?? LIMITS.traitValues)) return tooManyValues(name, 'trait');
    if (inAll > room.values) return tooManyValues(name, 'all');
  }
  return undefined;
}
