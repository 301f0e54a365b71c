import { forEachInTurns } from '../turns';
import type { Plan, Step } from './plan';

/** An output's size is that of `whole`, less that of `part`. */
export interface Difference {
  whole: Step;
  part?: Step;
}

/**
 * Says how to count each output. "A but not B" has as many users as A, less those of "A and B". Where a plan has that
 * intersection anyway, as a lifecycle's does, the difference is never made.
 */
export async function differencesOf(plan: Plan, signal: AbortSignal): Promise<Difference[]> {
  const isOnlyCounted = (step: Step): boolean => step.operator === 'minus' && plan.usesOf(step) === 1;
  const intersections = new Map<string, Step>();
  if (plan.outputs.some(isOnlyCounted)) {
    await forEachInTurns(plan.operations, signal, (step) => {
      if (step.operator === 'and' && step.inputs.length === 2) intersections.set(pairOf(step.inputs), step);
    });
  }
  return plan.outputs.map((output) => {
    if (output.operator === 'read' || !isOnlyCounted(output)) return { whole: output };
    const part = intersections.get(pairOf(output.inputs));
    return part ? { whole: output.inputs[0]!, part } : { whole: output };
  });
}

const pairOf = (inputs: readonly Step[]): string =>
  inputs
    .map(({ number }) => number)
    .sort()
    .join();
