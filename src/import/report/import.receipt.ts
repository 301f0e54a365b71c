import type { ImportReceipt } from '../import.dto';
import { type Findings, warningsOf } from '../report';

export function receiptOf(findings: Findings, estimatedBytes: number): ImportReceipt {
  const { table, vendor, tally, timeZone } = findings;
  const [user, time, event = null] = table.columns;
  const hasOnlyVisitors = tally.visitors > 0 && tally.visitors === tally.recorded;
  const warnings = warningsOf(findings);
  return {
    ...tally.counts,
    source: vendor?.name ?? null,
    columns: { user: hasOnlyVisitors ? vendor!.visitor! : user!, time: time!, event },
    timeZone,
    ...tally.contents,
    estimatedBytes,
    ...(warnings.length > 0 && { warnings }),
  };
}
