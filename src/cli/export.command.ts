import { ASKED_EVENT } from '../analytics/question.dto';
import { type ExportFormat, ExportService } from '../analytics/segments/export.service';
import { SegmentResolver } from '../analytics/segments/segment-resolver';
import {
  type Defaults,
  defaultsOf,
  resolveSelection,
  type SelectionInput,
} from '../analytics/segments/selection';
import { Warnings } from '../analytics/warnings';
import { Calendar } from '../calendar/calendar';
import { formatRange } from '../calendar/day';
import type { Settings } from '../config/settings';
import { InputError, quoted } from '../errors';
import { HistoryReader } from '../store';
import { textOfHistory, textOfTraits } from './export-history';
import { writeWhole } from './export-output';
import { withServices } from './lifetime';
import { formatOf } from './options';
import { readSegmentFile } from './segment-file';

export interface ExportFlags extends SelectionInput {
  segment?: unknown;
  segmentFile?: string;
  history?: boolean;
  traits?: boolean;
  format?: ExportFormat;
  output: string;
}

export async function runExport(
  settings: Settings,
  { segment, segmentFile, history, traits, output, format = formatOf(output), ...selection }: ExportFlags,
  stop: AbortSignal,
): Promise<void> {
  const given = segmentFile === undefined ? segment : await readSegmentFile(segmentFile);
  await withServices(settings, async (services) => {
    const today = services.get(Calendar).today();
    const reader = services.get(HistoryReader);
    if (history) return writeWhole(textOfHistory(reader, { format, today }, stop), output, stop);
    if (traits) return writeWhole(textOfTraits(reader, format, stop), output, stop);

    const wanted = given === undefined ? segmentOf(selection, defaultsOf(settings, today)) : given;
    const { subjects } = await services.get(SegmentResolver).resolve(wanted);
    for (const warning of await services.get(Warnings).about(subjects)) console.error(`Warning: ${warning}`);
    const { pieces } = await services.get(ExportService).exportSegment({ segment: wanted, format }, stop);
    await writeWhole(pieces, output, stop);
  });
}

/** Fills in the default days, which flags may leave out and a segment may not. */
function segmentOf(flags: SelectionInput, defaults: Defaults): SelectionInput {
  const { event = defaults.event } = flags;
  if (!ASKED_EVENT.isValid(event))
    throw new InputError(`--event must be ${ASKED_EVENT.rule}, not ${quoted(event)}`);
  try {
    const { range } = resolveSelection(flags, defaults);
    return { ...flags, ...(range && formatRange(range)) };
  } catch (error) {
    throw error instanceof InputError ? new InputError(`--${withFlagNames(error.message)}`) : error;
  }
}

/** Spells the fields that a message names as flags. What it quotes is the user's own text, and stays. */
function withFlagNames(message: string): string {
  return message.replace(/".*"|\b(min|week)([A-Z])/g, (text, word?: string, capital?: string) =>
    capital ? `${word}-${capital.toLowerCase()}` : text,
  );
}
