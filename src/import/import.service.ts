import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings';
import { InputError } from '../errors';
import { Metrics } from '../metrics/metrics';
import { Operation } from '../operations/operation.decorator';
import { Transfers } from '../operations/transfers';
import { Upload } from '../operations/upload.dto';
import { RedisConnection } from '../redis/connection';
import { Recorder } from '../store';
import { nextTurn } from '../timers';
import { Layout } from '../users/layout';
import { ImportQuery, type ImportReceipt } from './import.dto';
import { ImportTally, receiptOf, throwIfFaulty } from './report';
import { Escapes } from './rows/escapes';
import { RowReader, RowRulesReader, visitColumns } from './rows/row-reader';
import { vendorOf } from './rows/vendors';
import { readTable } from './tables/read-table';
import type { Row, Table } from './tables/table';
import { VisitWriter } from './writing/visit-writer';

/** Records the good rows of a file, and reports the bad ones. It reads no faster than Redis writes. */
@Injectable()
export class ImportService {
  constructor(
    private readonly recorder: Recorder,
    private readonly rules: RowRulesReader,
    private readonly redis: RedisConnection,
    private readonly layout: Layout,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly transfers: Transfers,
  ) {}

  @Operation(ImportQuery, Upload)
  async importFile(input: ImportQuery & Upload, signal?: AbortSignal): Promise<ImportReceipt> {
    const receipt = await this.transfers.upload(input.file, signal, (file) =>
      this.record({ ...input, file }, input, signal),
    );
    throwIfFaulty(receipt);
    return receipt;
  }

  private async record(upload: Upload, query: ImportQuery, signal?: AbortSignal): Promise<ImportReceipt> {
    const { settings, layout, recorder, redis, metrics } = this;
    const batches = readTable(upload, query, (sample) => visitColumns(query, vendorOf(sample)));
    const rules = await this.rules.read(query);
    const writer = new VisitWriter(
      { settings, layout, recorder, redis, metrics },
      query.dryRun ?? false,
      signal,
    );
    const tally = new ImportTally();
    const escapes = Escapes.ofIds(rules.userIds, settings);

    let [table, reader]: [Table?, RowReader?] = [];
    try {
      for await (const batch of batches) {
        table = batch.table;
        reader ??= new RowReader(table, rules, query);
        for (const column of escapes) await column.restore(batch);
        for (const row of batch.rows) sortRow(row, reader, tally, writer);
        // Other requests, and the write that is under way, get their turn between batches.
        await nextTurn();
        signal?.throwIfAborted();
        if (table.hasAllColumns) await writer.writeIfFull();
      }
      await writer.writeAll();
    } finally {
      await writer.stop();
    }

    const timeZone = query.timeZone ?? settings.timeZone;
    const { bytes, farIds } = await writer.memory();
    return receiptOf(
      { query, table: table!, vendor: reader!.vendor, tally, timeZone, farIds, escapes },
      bytes,
    );
  }
}

function sortRow(row: Row, reader: RowReader, tally: ImportTally, writer: VisitWriter): void {
  if ('message' in row) return tally.badRows.add(row, row.message);
  try {
    const visit = reader.read(row.values);
    if (typeof visit === 'string') return tally.skip(visit);
    tally.accept(visit);
    writer.add(visit);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    tally.badRows.add(row, error.message);
  }
}
