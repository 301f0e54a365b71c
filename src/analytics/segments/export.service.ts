import { Injectable } from '@nestjs/common';
import { Download } from '../../operations/download';
import { Operation } from '../../operations/operation.decorator';
import { Transfers } from '../../operations/transfers';
import { type BitmapIn, SetReader } from '../../store/query/set.reader';
import { UserIds } from '../../users/user-ids';
import { EXPORT_FORMATS, type ExportFormat } from './export.formats';
import { SegmentResolver } from './segment-resolver';
import { SegmentExportRequest } from './segment.dto';

/** Gives every id of a segment as a file. */
@Injectable()
export class ExportService {
  constructor(
    private readonly resolver: SegmentResolver,
    private readonly reader: SetReader,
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
