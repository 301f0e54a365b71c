import { LIMITS } from '../config/limits';
import { checkDecoded, standsForNoValue } from '../import/rows/cells';
import type { ImportFormat } from '../import/tables/formats';
import type { Assignment } from '../store/traits/trait.recorder';
import { parseTraitValue, tooManyValues } from '../store/traits/trait.value';
import type { UserId } from '../users/user-ids';

/** Null clears the trait, and undefined leaves it as it is. */
export type Value = string | null | undefined;

/** Reads one trait's values from a file, and holds them until they are written. */
export class ValueColumn {
  /** One copy of each value: a cell is a slice, which would keep its whole block of the file in memory. */
  private readonly known: Map<unknown, string>;
  private ids: UserId[] = [];
  private values: (string | null)[] = [];

  /** `stored` are the values that already count toward the limit. */
  constructor(
    readonly name: string,
    stored: readonly string[],
  ) {
    this.known = new Map(stored.map((value) => [value, value]));
  }

  /** Changes nothing, so that a row which another cell spoils uses up none of the limit. */
  read(cell: unknown, format: ImportFormat): Value {
    const given = typeof cell === 'string' ? cell.trim() : cell;
    if (given === undefined) return undefined;
    if (given === '' || (format === 'csv' && isNoValue(given as string))) return null;
    const value = this.known.get(given) ?? parseTraitValue(given, this.name);
    if (value === null || this.known.has(value)) return value;
    checkDecoded(value, this.name);
    if (this.known.size >= LIMITS.traitValues) throw tooManyValues(this.name);
    return structuredClone(value);
  }

  add(id: UserId, value: Value): void {
    if (value === undefined) return;
    if (value !== null) this.known.set(value, value);
    this.ids.push(id);
    this.values.push(value);
  }

  take(): Assignment {
    const { name, ids, values } = this;
    [this.ids, this.values] = [[], []];
    return { name, ids, values };
  }
}

/** R writes NA for an empty cell, but as a trait it is more likely Namibia or North America. */
function isNoValue(cell: string): boolean {
  return cell !== 'NA' && standsForNoValue(cell);
}
