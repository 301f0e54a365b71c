import { groupBy } from '../lists';
import { Plan, type Read, type Source, type SourceReader, type Step } from './plan';

/** Reads sources that are stored in another form than bitmaps, and so can do some work without expanding them. */
export interface VirtualReader extends SourceReader {
  union(sources: readonly Source[]): Source;
  count(sources: readonly Source[], signal: AbortSignal): Promise<number[]>;
  /** For each source, a 0 or a 1 for each of the bits. */
  probe(sources: readonly Source[], bits: readonly number[], signal: AbortSignal): Promise<string[]>;
}

type VirtualRead = Read & { reader: VirtualReader };

export const isVirtualRead = (step: Step): step is VirtualRead =>
  step.operator === 'read' && !!step.isVirtual && !!step.reader;

/** As `isVirtualRead`, for a source that no other step reads: one that is read twice could change in between. */
const isReadOnce = (step: Step, plan: Plan): step is VirtualRead =>
  isVirtualRead(step) && plan.usesOf(step) === 1;

/** Makes the virtual sources of each union one source, so that they are expanded into one bitmap. */
export async function uniteVirtual(plan: Plan, signal: AbortSignal): Promise<Plan> {
  if (!plan.reads.some(isVirtualRead)) return plan;
  let hasChanged = false;
  for (const operation of plan.operations) {
    if (operation.operator !== 'or') continue;
    const own = operation.inputs.filter((input) => isReadOnce(input, plan));
    for (const [reader, reads] of groupBy(own, (read) => read.reader)) {
      if (reads.length < 2) continue;
      const united = new Set<Step>(reads);
      const others = operation.inputs.filter((input) => !united.has(input));
      operation.inputs = [{ operator: 'read', ...reader.union(reads) }, ...others];
      hasChanged = true;
    }
  }
  return hasChanged ? Plan.of(plan.outputs, signal) : plan;
}

/** The sizes of those outputs that are one virtual source, which its reader counts. */
export async function countVirtual(plan: Plan, signal: AbortSignal): Promise<Map<Step, number>> {
  const countable = plan.outputs.flatMap((output) => {
    const source = output.operator !== 'read' && output.inputs.length === 1 ? output.inputs[0]! : output;
    return plan.usesOf(output) === 1 && isReadOnce(source, plan) ? { output, source } : [];
  });
  const counts = new Map<Step, number>();
  for (const [reader, own] of groupBy(countable, ({ source }) => source.reader)) {
    const sources = own.map(({ source }) => source);
    (await reader.count(sources, signal)).forEach((count, index) => counts.set(own[index]!.output, count));
  }
  return counts;
}
