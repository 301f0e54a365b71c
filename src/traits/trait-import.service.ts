import { Injectable } from '@nestjs/common';
import { LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { InputError } from '../errors';
import { BadRows, throwIfRejected } from '../import/report';
import { checkDecoded, IdReader, type IdRules, standsForNoValue } from '../import/rows/cells';
import { namedColumn, userColumn } from '../import/tables/columns';
import type { ImportFormat } from '../import/tables/formats';
import { readTable } from '../import/tables/read-table';
import type { Cells, Row, Table } from '../import/tables/table';
import { Operation } from '../operations/operation.decorator';
import { Transfers } from '../operations/transfers';
import { Upload } from '../operations/upload.dto';
import {
  type Assignment,
  parseTraitValue,
  Recorder,
  tooManyTraits,
  tooManyValues,
  TraitCatalog,
  VALUES_PER_WRITE,
} from '../store';
import { nextTurn } from '../timers';
import { type UserId, UserIds } from '../users/user-ids';
import { TraitImportQuery, type TraitImportReceipt } from './trait.dto';

/** Sets the traits of a file's good rows, and reports the bad ones. It reads no faster than Redis writes. */
@Injectable()
export class TraitImportService {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly recorder: Recorder,
    private readonly transfers: Transfers,
    private readonly userIds: UserIds,
    private readonly settings: Settings,
  ) {}

  @Operation(TraitImportQuery, Upload)
  async importTraits(input: TraitImportQuery & Upload, signal?: AbortSignal): Promise<TraitImportReceipt> {
    const receipt = await this.transfers.upload(input.file, signal, (file) =>
      this.record({ ...input, file }, signal),
    );
    throwIfRejected(receipt);
    return receipt;
  }

  private async record(input: TraitImportQuery & Upload, signal?: AbortSignal): Promise<TraitImportReceipt> {
    const { userIds, settings } = this;
    const columns = await this.columnsOf(namesOf(input));
    const named = input.columns ? columns.map(({ name }) => namedColumn('columns', name)) : [];
    const flush = async (rows: TraitRows): Promise<void> => {
      const assignments = rows.take();
      if (!input.dryRun) await this.recorder.recordTraits(assignments, signal);
    };

    let [table, rows]: [Table?, TraitRows?] = [];
    for await (const batch of readTable(input, input, () => [userColumn(input.userColumn), ...named])) {
      table = batch.table;
      rows ??= new TraitRows(table, columns, { userIds, settings }, input.value);
      rows.add(batch.rows);
      // Other requests get their turn between batches.
      await nextTurn();
      signal?.throwIfAborted();
      if (rows.isFull && table.hasAllColumns) await flush(rows);
    }
    await flush(rows!);
    const [user, ...values] = table!.columns as string[];
    return { ...rows!.tally, columns: { user: user!, values }, traits: columns.map(({ name }) => name) };
  }

  private async columnsOf(names: readonly string[]): Promise<ValueColumn[]> {
    const stored = new Map((await this.catalog.all()).map(({ name, values }) => [name, values]));
    const excess = names.filter((name) => !stored.has(name))[Math.max(0, LIMITS.traits - stored.size)];
    if (excess !== undefined) throw tooManyTraits(excess);
    return names.map((name) => new ValueColumn(name, stored.get(name) ?? []));
  }
}

function namesOf({ columns, trait, value }: TraitImportQuery): string[] {
  if (columns && trait === undefined && value === undefined) return [...new Set(columns)];
  if (!columns && trait !== undefined && value !== undefined) return [trait];
  throw new InputError(
    'Give either columns, to store those of the file; or trait and value, for a list of ids',
  );
}

/** Sorts a file's rows into good and bad, and holds the good ones. It stores nothing, so a dry run judges alike. */
class TraitRows {
  private readonly ids: IdReader;
  private readonly format: ImportFormat;
  private readonly badRows = new BadRows();
  private recorded = 0;
  private held = 0;

  constructor(
    { format, columns: [user] }: Table,
    private readonly columns: readonly ValueColumn[],
    rules: Omit<IdRules, 'format'>,
    /** For a list of ids: the value that all of them get. */
    private readonly value?: string,
  ) {
    this.format = format;
    this.ids = new IdReader(user!, { ...rules, format });
  }

  get isFull(): boolean {
    return this.held >= VALUES_PER_WRITE;
  }

  get tally(): Pick<TraitImportReceipt, 'rows' | 'recorded' | 'rejected' | 'errors'> {
    const { recorded } = this;
    const { count: rejected, listed: errors } = this.badRows;
    return { rows: recorded + rejected, recorded, rejected, errors };
  }

  add(rows: readonly Row[]): void {
    for (const row of rows) {
      try {
        if ('message' in row) this.badRows.add(row, row.message);
        else this.accept(row);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        this.badRows.add(row, error.message);
      }
    }
  }

  take(): Assignment[] {
    this.held = 0;
    return this.columns.map((column) => column.take());
  }

  private accept({ values: cells }: Cells): void {
    const { columns, format, value } = this;
    const id = this.ids.read(cells[0]);
    // A value from a parameter is meant exactly, like one in JSON.
    const values = columns.map((column, index) =>
      value === undefined ? column.read(cells[index + 1], format) : column.read(value, 'json'),
    );
    // Copied, since a cell is a slice that would keep its whole block of the file in memory.
    const kept = typeof id === 'string' ? Buffer.from(id).toString() : id;
    columns.forEach((column, index) => column.add(kept, values[index]));
    this.recorded++;
    this.held += columns.length;
  }
}

/** Null clears the trait, and undefined leaves it as it is. */
type Value = string | null | undefined;

/** Reads one trait's values from a file, and holds them until they are written. */
class ValueColumn {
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
