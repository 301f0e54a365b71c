import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { type Day, formatRange } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { Download } from '../../operations/download';
import { Operation } from '../../operations/operation.decorator';
import { SetReader } from '../../store/query/set.reader';
import { UserIds } from '../../users/user-ids';
import { EXPORT_FORMATS, type ExportFormat } from './export.formats';
import { type Listing, Pager } from './pager';
import { type Segment, usersOfSegment } from './segment';
import { SegmentExportRequest, SegmentPageRequest, SegmentRequest } from './segment.dto';
import { parseSegment } from './segment.parser';
import { type Defaults, resolveSelection } from './selection';
import { type Count, type Page, Selection, type SelectionCount, SelectionPageQuery } from './selection.dto';

const listingOf = (segment: Segment): Listing => ({ question: segment, users: usersOfSegment(segment) });

/** Counts, lists and exports segments. A selection is the simplest one. */
@Injectable()
export class SegmentService {
  constructor(
    private readonly reader: SetReader,
    private readonly pager: Pager,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(Selection)
  async countActive(input: Selection, signal?: AbortSignal): Promise<SelectionCount> {
    const selection = resolveSelection(input, this.defaults());
    const range = selection.range ? formatRange(selection.range) : { from: null, to: null };
    return { count: await this.sizeOf(selection, signal), ...range };
  }

  @Operation(SelectionPageQuery)
  listActive(input: SelectionPageQuery, signal?: AbortSignal): Promise<Page> {
    return this.pager.page(
      input,
      (today) => listingOf(resolveSelection(input, this.defaults(today))),
      signal,
    );
  }

  @Operation(SegmentRequest)
  async countSegment({ segment }: SegmentRequest, signal?: AbortSignal): Promise<Count> {
    return { count: await this.sizeOf(parseSegment(segment, this.defaults()), signal) };
  }

  @Operation(SegmentPageRequest)
  listSegment(input: SegmentPageRequest, signal?: AbortSignal): Promise<Page> {
    return this.pager.page(
      input,
      (today) => listingOf(parseSegment(input.segment, this.defaults(today))),
      signal,
    );
  }

  @Operation(SegmentExportRequest)
  exportSegment({ segment, format = 'csv' }: SegmentExportRequest, signal?: AbortSignal): Promise<Download> {
    return Download.begin(
      EXPORT_FORMATS[format].mediaType,
      this.textOf(segment, format, signal),
      `users.${format}`,
    );
  }

  /** The text of an export, in pieces. The first comes only once Redis has answered. */
  private async *textOf(
    segment: unknown,
    format: ExportFormat,
    signal?: AbortSignal,
  ): AsyncGenerator<string, void> {
    const users = usersOfSegment(parseSegment(segment, this.defaults()));
    let { header }: { header: string } = EXPORT_FORMATS[format];
    for await (const offsets of this.reader.stream(users, signal)) {
      yield header + EXPORT_FORMATS[format].rows(await this.userIds.idsAt(offsets));
      header = '';
    }
    yield header;
  }

  private async sizeOf(segment: Segment, signal?: AbortSignal): Promise<number> {
    const [count] = await this.reader.count([usersOfSegment(segment)], signal);
    return count!;
  }

  private defaults(today: Day = this.calendar.today()): Defaults {
    return { today, event: this.settings.defaultEvent };
  }
}
