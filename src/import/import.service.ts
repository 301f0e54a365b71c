import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings';
import { InputError } from '../errors';
import { Metrics } from '../metrics/metrics';
import { Operation } from '../operations/operation.decorator';
import { Transfers } from '../operations/transfers';
import { Upload } from '../operations/upload.dto';
import { DroppedProperties } from '../properties/property-input';
import { RedisConnection } from '../redis/connection';
import { Inventory, Merger, Recorder } from '../store';
import { nextTurn } from '../timers';
import { Layout } from '../users/layout';
import { ImportQuery, type ImportReceipt } from './import.dto';
import { ImportTally, receiptOf, throwIfFaulty } from './report';
import { Escapes } from './rows/escapes';
import { PropertyColumns } from './rows/property-columns';
import { FIRST_PROPERTY, RowReader, RowRulesReader, type Source, sourceOf } from './rows/row-reader';
import { readTable } from './tables/read-table';
import type { Row, Table } from './tables/table';
import { memoryWarnings } from './writing/memory-warning';
import { VisitWriter } from './writing/visit-writer';

/** Records the good rows of a file, and reports the bad ones. It reads no faster than Redis writes. */
@Injectable()
export class ImportService {
  constructor(
    private readonly recorder: Recorder,
    private readonly merger: Merger,
    private readonly inventory: Inventory,
    private readonly dropped: DroppedProperties,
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
    let source!: Source;
    const batches = readTable(
      upload,
      query,
      (sample) => (source = sourceOf(query, sample, settings)).columns,
    );
    const rules = await this.rules.read(query);
    const tally = new ImportTally();
    const escapes = Escapes.ofIds(rules.userIds, settings);

    let [table, reader, properties]: [Table?, RowReader?, PropertyColumns?] = [];
    const writer = new VisitWriter(
      { settings, layout, recorder, redis, metrics, onSurplus: (...loss) => properties!.takeBack(...loss) },
      query.dryRun ?? false,
      signal,
    );
    try {
      for await (const batch of batches) {
        table = batch.table;
        if (!reader) {
          reader = new RowReader(table, source, rules, query);
          properties = await this.propertiesOf(source, table);
          escapes.push(...(properties?.escapes ?? []));
        }
        for (const column of escapes) await column.restore(batch);
        for (const row of batch.rows) sortRow(row, reader, properties, tally, writer);
        reader.links?.checkLimit();
        // Other requests, and the write that is under way, get their turn between batches.
        await nextTurn();
        signal?.throwIfAborted();
        if (table.hasAllColumns) await writer.writeIfFull();
      }
      await writer.writeAll();
    } finally {
      await writer.stop();
    }

    const { links, visitors } = reader!;
    if (!query.dryRun) {
      for (const { cause, rows } of properties?.losses ?? []) this.dropped.note([cause], rows);
      if (links?.links.size) await this.merger.merge(links.links, signal);
    }
    const { bytes, farIds } = await writer.memory();
    const { vendor } = source;
    return receiptOf(
      { query, settings, table: table!, vendor, visitors, links, properties, tally, farIds, escapes },
      bytes,
      query.dryRun ? await memoryWarnings(redis, bytes) : [],
    );
  }

  private async propertiesOf({ properties }: Source, table: Table): Promise<PropertyColumns | undefined> {
    if (properties.length === 0) return undefined;
    return new PropertyColumns(properties, table, FIRST_PROPERTY, await this.inventory.properties());
  }
}

function sortRow(
  row: Row,
  reader: RowReader,
  properties: PropertyColumns | undefined,
  tally: ImportTally,
  writer: VisitWriter,
): void {
  if ('message' in row) return tally.badRows.add(row, row.message);
  try {
    const visit = reader.read(row);
    if (typeof visit === 'string') return tally.skip(visit);
    if (properties) visit.properties = properties.read(row);
    tally.accept(visit);
    writer.add(visit);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    tally.badRows.add(row, error.message);
  }
}
