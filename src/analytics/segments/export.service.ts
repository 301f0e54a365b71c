import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { Download } from '../../operations/download';
import { ChoiceInput } from '../../operations/input.decorators';
import { Operation } from '../../operations/operation.decorator';
import { Transfers } from '../../operations/transfers';
import { type BitmapIn, Reader } from '../../store';
import { type UserId, UserIds } from '../../users/user-ids';
import { SegmentResolver } from './segment-resolver';
import { SegmentQuestion } from './segment.dto';

// Quotes keep the spaces around an id, which an import trims from unquoted cells.
export const TEXT_CELLS = { escape_formulas: true, quoted_match: /^\s|\s$|[;\t|\r\n]/ };

/** Few enough that visits are served between the pieces of a large table. */
export const ROWS_PER_PIECE = 500;

export const EXPORT_FORMATS = {
  csv: {
    mediaType: 'text/csv; charset=utf-8',
    header: 'user_id\n',
    rows: (ids: readonly UserId[]): string =>
      typeof ids[0] === 'number'
        ? `${ids.join('\n')}\n`
        : stringify(
            ids.map((id) => [id]),
            TEXT_CELLS,
          ),
  },
  ndjson: {
    mediaType: 'application/x-ndjson',
    header: '',
    rows: (ids: readonly UserId[]): string => ids.map((id) => `{"userId":${JSON.stringify(id)}}\n`).join(''),
  },
};

export type ExportFormat = keyof typeof EXPORT_FORMATS;

export class SegmentExportRequest extends SegmentQuestion {
  @ChoiceInput(Object.keys(EXPORT_FORMATS), {
    description:
      '`csv` (default) escapes ids that a spreadsheet would run as formulas. `ndjson` keeps them verbatim.',
  })
  format?: ExportFormat;
}

/** Gives every id of a segment as a file. */
@Injectable()
export class ExportService {
  constructor(
    private readonly resolver: SegmentResolver,
    private readonly reader: Reader,
    private readonly userIds: UserIds,
    private readonly transfers: Transfers,
  ) {}

  @Operation(SegmentExportRequest)
  exportSegment({ segment, format = 'csv' }: SegmentExportRequest, signal?: AbortSignal): Promise<Download> {
    return this.transfers.download(signal, () =>
      Download.begin(
        EXPORT_FORMATS[format].mediaType,
        this.textOf(segment, format, signal),
        `users.${format}`,
      ),
    );
  }

  /** The text of an export, in pieces. The first comes only once Redis has answered. */
  private async *textOf(
    segment: unknown,
    format: ExportFormat,
    signal?: AbortSignal,
  ): AsyncGenerator<string, void> {
    const resolved = await this.resolver.resolve(segment);
    const bitmapIn: BitmapIn = (shard) =>
      resolved.ask(({ users }) => this.reader.fetch(users, shard, signal));
    let { header }: { header: string } = EXPORT_FORMATS[format];
    for await (const offsets of this.reader.stream(bitmapIn)) {
      yield header + EXPORT_FORMATS[format].rows(await this.userIds.idsAt(offsets));
      header = '';
    }
    yield header;
  }
}
