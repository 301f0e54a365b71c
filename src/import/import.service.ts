import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { isSameZone, Zone } from '../calendar/zone';
import { parseEventName } from '../config/event-name';
import { Settings } from '../config/settings';
import { isZoneName, ZONE_NAME_RULE } from '../config/zone-name';
import { InputError, quoted, RejectedRowsError } from '../errors';
import { Metrics } from '../observability/metrics';
import { Operation } from '../operations/operation.decorator';
import { Upload } from '../operations/upload.dto';
import { Catalog } from '../store/catalog/catalog';
import { VisitRecorder, type Visits } from '../store/days/visit.recorder';
import { UserIds } from '../users/user-ids';
import { ImportQuery } from './import.dto';
import { type ImportOptions, readContentType } from './import.options';
import { describeRejections, type ImportReport, ImportTally } from './import.tally';
import { RowReader, type RowRules } from './row.reader';
import { CsvTable } from './tables/csv.table';
import { NdjsonTable } from './tables/ndjson.table';
import type { Row, Table } from './tables/table';
import { blocksOf } from './tables/text.blocks';
import { VisitBuffer } from './visit.buffer';

/** Records the good rows of a file, and reports the bad ones. It reads no faster than Redis writes. */
@Injectable()
export class ImportService {
  constructor(
    private readonly recorder: VisitRecorder,
    private readonly catalog: Catalog,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
  ) {}

  @Operation(ImportQuery, Upload)
  async importFile(
    { file, contentType, ...options }: ImportQuery & Upload,
    signal?: AbortSignal,
  ): Promise<ImportReport> {
    const { format, encoding } = readContentType(contentType);
    const report = await this.record(
      file,
      { ...options, format, encoding: options.encoding ?? encoding },
      signal,
    );
    if (report.rejected > 0) throw new RejectedRowsError(describeRejections(report), report);
    return report;
  }

  private async record(
    file: AsyncIterable<Uint8Array>,
    options: ImportOptions,
    signal?: AbortSignal,
  ): Promise<ImportReport> {
    const rules = await this.rulesOf(options);
    const [tally, buffer] = [new ImportTally(), new VisitBuffer(this.settings)];
    let written = 0;
    const write = async (visits: Visits[]): Promise<void> => {
      // Logins get their turn between blocks.
      await nextTurn();
      signal?.throwIfAborted();
      if (visits.length === 0 || options.dryRun) return;
      await this.recorder.recordAll(visits, signal);
      this.metrics.logins.inc(tally.recorded - written);
      written = tally.recorded;
    };

    let [table, reader]: [Table?, RowReader?] = [];
    for await (const block of blocksOf(file, options.encoding)) {
      table ??= tableOf(block.text, options);
      reader ??= new RowReader(table.columns, rules);
      for (const row of table.rowsOf(block)) sortRow(row, reader, tally, buffer);
      await write(buffer.takeDue(block.text.length));
    }
    for (const fault of table!.lastFaults()) tally.reject(fault);
    await write(buffer.takeAll());
    return tally.report(table!.columns, options.timeZone ?? this.settings.timeZone);
  }

  private async rulesOf({ format, event, dateOrder, timeZone }: ImportOptions): Promise<RowRules> {
    const { settings, userIds, calendar } = this;
    if (timeZone !== undefined && !isZoneName(timeZone)) {
      throw new InputError(`timeZone must be ${ZONE_NAME_RULE}, not ${quoted(timeZone)}`);
    }
    return {
      format,
      dateOrder,
      settings,
      userIds,
      today: calendar.today(),
      zone: calendar.zone,
      fileZone: timeZone && !isSameZone(timeZone, settings.timeZone) ? new Zone(timeZone) : undefined,
      defaultEvent: parseEventName(event ?? settings.defaultEvent, 'event'),
      admitted: await this.catalog.admitted(),
    };
  }
}

function tableOf(head: string, options: ImportOptions): Table {
  if (head.trim() === '') throw new InputError('The file is empty');
  try {
    return options.format === 'csv' ? new CsvTable(head, options) : new NdjsonTable(head, options);
  } catch (error) {
    if (head.includes('\0')) {
      throw new InputError(
        'The file is not plain text: save a workbook as CSV, unpack an archive, or for UTF-16 set encoding to utf-16le',
      );
    }
    if (options.format === 'csv' && /^[\s[]*\{\s*"/.test(head)) {
      throw new InputError('The file holds JSON, not CSV; send it as application/x-ndjson');
    }
    throw error;
  }
}

function sortRow(row: Row, reader: RowReader, tally: ImportTally, buffer: VisitBuffer): void {
  if ('message' in row) return tally.reject(row);
  try {
    const visit = reader.read(row);
    tally.accept(visit);
    buffer.add(visit);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    tally.reject({ line: row.line, message: error.message });
  }
}
