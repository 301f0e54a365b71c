import type { ExportFormat } from '../analytics/segments/export.formats';
import { SegmentService } from '../analytics/segments/segment.service';
import { resolveSelection, type SelectionInput } from '../analytics/segments/selection';
import { Calendar } from '../calendar/calendar';
import { type Day, formatRange } from '../calendar/day';
import { parseEventName } from '../config/event-name';
import type { Settings } from '../config/settings';
import { InputError } from '../errors';
import { writeWhole } from './export.output';
import { withServices } from './lifetime';
import { formatOf } from './options';

export interface ExportFlags extends SelectionInput {
  segment?: unknown;
  format?: ExportFormat;
  output: string;
}

export function runExport(
  settings: Settings,
  { segment, output, format = formatOf(output), ...selection }: ExportFlags,
  stop: AbortSignal,
): Promise<void> {
  return withServices(settings, async (services) => {
    const today = services.get(Calendar).today();
    const wanted = segment === undefined ? segmentOf(selection, today, settings.defaultEvent) : segment;
    const { pieces } = await services.get(SegmentService).exportSegment({ segment: wanted, format }, stop);
    await writeWhole(pieces, output, stop);
  });
}

/** Flags have the defaults of a query string, where a segment must name its days. */
function segmentOf(flags: SelectionInput, today: Day, defaultEvent: string): SelectionInput {
  const event = parseEventName(flags.event ?? defaultEvent, '--event');
  try {
    const { range } = resolveSelection(flags, { today, event });
    return { ...flags, ...(range && formatRange(range)) };
  } catch (error) {
    throw error instanceof InputError ? new InputError(`--${error.message}`) : error;
  }
}
