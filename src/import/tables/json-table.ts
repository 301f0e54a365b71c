import { candidatesFor, type Column, columnRefusal, findColumn } from './columns';
import type { ImportFormat } from './formats';
import { type Entry, nestedPathsOf, valueAt } from './json/fields';
import type { ColumnChooser, Fields, Row, Table } from './table';

const MAX_NAMES = 1_000;

/** Picks the chosen fields from JSON objects. Writers leave out empty fields, so one may first appear late. */
export class JsonTable implements Table {
  readonly names: string[];
  readonly columns: (string | null)[];
  private readonly chosen: Column[];
  private readonly knownNames: Set<string>;
  /** For each column, the names that match it and that the first rows lack. */
  private readonly lateNames: string[][];
  /** The columns that the caller named, and that no row has had yet. */
  private readonly awaited = new Set<Column>();

  constructor(
    readonly format: ImportFormat,
    readonly sample: Fields[],
    choose: ColumnChooser,
  ) {
    this.knownNames = new Set(sample.flatMap((fields) => Object.keys(fields)));
    this.names = [...this.knownNames];
    this.chosen = choose(sample);
    this.columns = this.chosen.map((column) => this.find(column));
    this.lateNames = this.chosen.map(() => []);
  }

  get hasAllColumns(): boolean {
    return this.awaited.size === 0;
  }

  /** Refuses the file if a field that the caller named has not appeared. */
  checkColumns(): void {
    const [column] = this.awaited;
    if (column) throw columnRefusal(column, this.allPaths());
  }

  rowOf(entry: Entry): Row {
    if ('message' in entry) return entry;
    const { line, item, fields } = entry;
    return { line, item, values: this.chosen.map((column, index) => this.valueOf(fields, column, index)) };
  }

  private find(column: Column): string | null {
    const { given } = column;
    if (given && this.sample.some((fields) => valueAt(fields, given) !== undefined)) return given;
    if (!given || candidatesFor(column, this.names).length > 0) {
      return findColumn(column, this.names, this.allPaths());
    }
    this.awaited.add(column);
    return given;
  }

  private valueOf(fields: Fields, column: Column, index: number): unknown {
    const name = this.columns[index] ?? null;
    let value = name === null ? undefined : valueAt(fields, name);
    if (value === undefined && (!column.valuePattern || column.given))
      value = this.lateValueOf(fields, index);
    if (value !== undefined && !this.hasAllColumns) this.awaited.delete(column);
    return value;
  }

  private lateValueOf(fields: Fields, index: number): unknown {
    for (const name in fields) if (!this.knownNames.has(name)) this.learn(name);
    const name = this.lateNames[index]!.find((late) => Object.hasOwn(fields, late));
    if (name === undefined) return undefined;
    if (this.columns[index] === null || this.awaited.has(this.chosen[index]!)) this.columns[index] = name;
    return fields[name];
  }

  private learn(name: string): void {
    const matching = this.lateNames.filter(
      (_, index) => candidatesFor(this.chosen[index]!, [name]).length > 0,
    );
    for (const names of matching) if (names.length < MAX_NAMES && !names.includes(name)) names.push(name);
    if (this.names.length >= MAX_NAMES) return;
    this.knownNames.add(name);
    this.names.push(name);
  }

  private allPaths(): string[] {
    return [...new Set([...this.names, ...this.sample.flatMap((fields) => nestedPathsOf(fields))])];
  }
}
