import { Injectable } from '@nestjs/common';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { InputError, RejectedRowsError } from '../errors';
import { describeRejections } from '../import/report/import.tally';
import { namedColumn, userColumn } from '../import/tables/columns';
import { readTable } from '../import/tables/read-table';
import type { Table } from '../import/tables/table';
import { Operation } from '../operations/operation.decorator';
import { Transfers } from '../operations/transfers';
import { Upload } from '../operations/upload.dto';
import { TraitCatalog } from '../store/traits/trait.catalog';
import { TraitRecorder } from '../store/traits/trait.recorder';
import { tooManyTraits } from '../store/traits/trait.value';
import { UserIds } from '../users/user-ids';
import { TraitImportQuery, type TraitImportReceipt } from './trait-import.dto';
import { TraitRows } from './trait.rows';
import { ValueColumn } from './value.column';

/** Sets the traits of a file's good rows, and reports the bad ones. It reads no faster than Redis writes. */
@Injectable()
export class TraitImportService {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly recorder: TraitRecorder,
    private readonly transfers: Transfers,
    private readonly userIds: UserIds,
    private readonly settings: Settings,
  ) {}

  @Operation(TraitImportQuery, Upload)
  async importTraits(input: TraitImportQuery & Upload, signal?: AbortSignal): Promise<TraitImportReceipt> {
    const receipt = await this.transfers.upload(input.file, signal, (file) =>
      this.record({ ...input, file }, signal),
    );
    if (receipt.rejected > 0) throw new RejectedRowsError(describeRejections(receipt), receipt);
    return receipt;
  }

  private async record(input: TraitImportQuery & Upload, signal?: AbortSignal): Promise<TraitImportReceipt> {
    const { userIds, settings } = this;
    const columns = await this.columnsOf(namesOf(input));
    const named = input.columns ? columns.map(({ name }) => namedColumn('columns', name)) : [];
    const flush = async (rows: TraitRows): Promise<void> => {
      const assignments = rows.take();
      if (!input.dryRun) await this.recorder.record(assignments, signal);
    };

    let [table, rows]: [Table?, TraitRows?] = [];
    for await (const batch of readTable(input, input, () => [userColumn(input.userColumn), ...named])) {
      table = batch;
      rows ??= new TraitRows(batch, columns, { userIds, settings, value: input.value });
      rows.add(batch.rows);
      // Logins get their turn between batches.
      await nextTurn();
      signal?.throwIfAborted();
      if (rows.isFull && batch.hasAllColumns) await flush(rows);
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
