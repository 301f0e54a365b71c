import { Injectable } from '@nestjs/common';
import { parseEventName } from '../config/names';
import { Settings } from '../config/settings';
import { counted, InputError, quoted } from '../errors';
import { throwIfFaulty } from '../import/report';
import { Escapes } from '../import/rows/escapes';
import { Spellings } from '../import/rows/spellings';
import { type Column, namedColumn, userColumn } from '../import/tables/columns';
import { exportedTraits, TRAIT_PREFIX, withoutPrefix } from '../import/tables/exported';
import { readTable } from '../import/tables/read-table';
import type { Fields, Table } from '../import/tables/table';
import { memoryWarnings } from '../import/writing/memory-warning';
import { TraitEstimate } from '../import/writing/trait-estimate';
import { type Excess, TraitQuota } from '../import/writing/trait-quota';
import { sumOf } from '../lists';
import { Operation } from '../operations/operation.decorator';
import { Transfers } from '../operations/transfers';
import { Upload } from '../operations/upload.dto';
import { RedisConnection } from '../redis/connection';
import { AGAIN } from '../retry';
import { type Assignment, Recorder, tooManyTraits, TraitCatalog } from '../store';
import { nextTurn } from '../timers';
import { Layout } from '../users/layout';
import { UserIds } from '../users/user-ids';
import { TraitRows, ValueColumn } from './trait-rows';
import { type Shortfall, TraitImportQuery, type TraitImportReceipt } from './trait.dto';

/** A file's values are compared with so many of a trait's first. Those come with its record, at no further cost. */
const COMPARED_STORED_VALUES = 1_000;

/** For all columns of a file together, which keeps them to about 50 MB. */
const REMEMBERED_SPELLINGS = 250_000;

/** So many of a file's first users are checked for a second value, in all its columns together. */
const COMPARED_USERS = 100_000;

/** Sets the traits of a file's good rows, and reports the bad ones. It reads no faster than Redis writes. */
@Injectable()
export class TraitImportService {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly recorder: Recorder,
    private readonly transfers: Transfers,
    private readonly userIds: UserIds,
    private readonly layout: Layout,
    private readonly redis: RedisConnection,
    private readonly settings: Settings,
  ) {}

  @Operation(TraitImportQuery, Upload)
  async importTraits(input: TraitImportQuery & Upload, signal?: AbortSignal): Promise<TraitImportReceipt> {
    const receipt = await this.transfers.upload(input.file, signal, (file) =>
      this.record({ ...input, file }, signal),
    );
    throwIfFaulty(
      receipt,
      receipt.shortfalls.map(({ message }) => message),
    );
    return receipt;
  }

  private async record(input: TraitImportQuery & Upload, signal?: AbortSignal): Promise<TraitImportReceipt> {
    const { userIds, settings } = this;
    const choose = (sample: readonly Fields[]): Column[] => [
      userColumn(input.userColumn),
      ...choiceOf(input, sample).named,
    ];
    const [quota, shortfalls] = [new TraitQuota(this.catalog, this.recorder, signal), new Shortfalls()];
    const estimate = new TraitEstimate(settings, this.layout, userIds);
    const write = async (part: Assignment[]): Promise<void> =>
      shortfalls.add(part, await (input.dryRun ? quota.rehearse(part, estimate) : quota.record(part)));

    let [table, rows]: [Table?, TraitRows?] = [];
    let columns: ValueColumn[] = [];
    const escapes = Escapes.ofIds(userIds, settings);
    for await (const batch of readTable(input, input, choose)) {
      table = batch.table;
      if (!rows) {
        const { traits, named } = choiceOf(input, table.sample);
        columns = await this.columnsOf(traits);
        escapes.push(...named.map((_, index) => this.escapesOf(traits[index]!, index + 1)));
        rows = new TraitRows(table, columns, { userIds, settings }, input.value);
      }
      for (const column of escapes) await column.restore(batch);
      if (columns.length === 0 && batch.rows.length > 0) throw noChoice();
      rows.add(batch.rows);
      // Other requests get their turn between batches.
      await nextTurn();
      signal?.throwIfAborted();
      if (table.hasAllColumns) for (const part of rows.takeFullParts()) await write(part);
    }
    for (const part of [...rows!.takeFullParts(), rows!.takeRest()]) await write(part);

    const { recorded, badRows } = rows!;
    const [user, ...values] = table!.columns as string[];
    const warnings = [
      ...(input.dryRun ? await memoryWarnings(this.redis, estimate.bytes()) : []),
      ...[rows!, ...escapes, ...columns].flatMap((one) => one.warnings),
    ];
    return {
      rows: recorded + badRows.count,
      recorded,
      rejected: badRows.count,
      set: sumOf(columns.map(({ set }) => set)) - sumOf(shortfalls.all.map((one) => one.rows)),
      cleared: sumOf(columns.map(({ cleared }) => cleared)),
      columns: { user: user!, values },
      traits: columns.map(({ name }) => name),
      errors: badRows.listed,
      shortfalls: shortfalls.all,
      ...(warnings.length > 0 && { warnings }),
    };
  }

  /** Refuses the file if its traits are too many. */
  private async columnsOf(names: readonly string[]): Promise<ValueColumn[]> {
    const room = await this.catalog.room();
    const excess = names.filter((name) => room.valuesOf(name) === undefined)[room.traits];
    if (excess !== undefined) throw tooManyTraits(excess);

    const columns: ValueColumn[] = [];
    for (const name of names) {
      const stored = await this.firstValuesOf(name);
      const spellings = new Spellings('trait', name, stored, REMEMBERED_SPELLINGS / names.length);
      columns.push(new ValueColumn(name, spellings, COMPARED_USERS / names.length));
    }
    return columns;
  }

  private async firstValuesOf(name: string): Promise<string[]> {
    const trait = await this.catalog.find(name);
    if (!trait) return [];
    const values = await this.catalog.valuesFrom(trait, 1, COMPARED_STORED_VALUES);
    return values === AGAIN ? [] : values;
  }

  private escapesOf(name: string, place: number): Escapes {
    return new Escapes(place, `${name} value`, async (values) => {
      const trait = await this.catalog.find(name);
      return trait ? (await this.catalog.numbersOf(trait, values)).map(Boolean) : [];
    });
  }
}

/** The traits to store, and the columns of their values. An export's are known by its header. */
function choiceOf(
  { columns, trait, value }: TraitImportQuery,
  [firstRow]: readonly Fields[],
): { traits: string[]; named: Column[] } {
  if (!columns && trait !== undefined && value !== undefined) return { traits: [trait], named: [] };
  const exported = firstRow ? exportedTraits(Object.keys(firstRow)) : [];
  const given = columns ?? exported?.map((name) => parseEventName(name, "A trait's name"));
  if (!given || trait !== undefined || value !== undefined) throw noChoice();
  const isExported = (name: string): boolean => exported?.includes(name) ?? false;
  const traits = [...new Set(given.map((name) => withoutPrefix(name, TRAIT_PREFIX, exported ?? [])))];
  return {
    traits,
    named: traits.map((name) => namedColumn('columns', isExported(name) ? TRAIT_PREFIX + name : name)),
  };
}

function noChoice(): InputError {
  return new InputError(
    'Give either columns, to store those of the file; or trait and value, for a list of ids',
  );
}

/** Counts the rows that lack a trait, because a limit left no room for their values. */
class Shortfalls {
  private readonly byTrait = new Map<string, { rows: number; first: string | null; reason: string }>();

  get all(): Shortfall[] {
    return [...this.byTrait].map(([trait, { rows, first, reason }]) => ({
      trait,
      rows,
      message:
        `${quoted(trait)} is left empty in ${counted(rows, 'row')}, the first with ${quoted(first)}, ` +
        `and the other columns are kept: ${reason}`,
    }));
  }

  add(part: readonly Assignment[], excesses: readonly Excess[]): void {
    for (const { name, values, reason } of excesses) {
      const lacking = part.find((one) => one.name === name)!.values.filter((value) => values.has(value));
      const earlier = this.byTrait.get(name) ?? { rows: 0, first: lacking[0]!, reason };
      this.byTrait.set(name, { ...earlier, rows: earlier.rows + lacking.length });
    }
  }
}
