import type { Operator } from '../sets/user-set';
import type { Intersections } from './intersections';
import { inputsOf, mapOfSteps, type Operation, type Plan, type Step } from './plan';

/** `first`, `second` and `third` are slots of the workspace. `target` is a slot too, or the number of an output. */
interface Move {
  action: Operator | 'orBoth' | 'load' | 'copy';
  target: number;
  /** For `load`, the number of a read. */
  first: number;
  second: number;
  third: number;
}

interface LookUp {
  action: 'lookup';
  target: number;
  digits: number[];
  step: Step;
}

export type Instruction = Move | LookUp | ({ action: 'count' } & Intersections);

export const isWide = ({ operator, inputs }: Operation): boolean => operator === 'or' && inputs.length > 2;

/**
 * Turns a plan's steps, taken in order, into instructions. A slot is used again once its step is no longer
 * needed, so that even a long plan works within the processor's cache.
 */
export class TileAssembler {
  readonly instructions: Instruction[] = [];
  slotCount = 0;
  private readonly live = new Map<Step, { slot: number; usesLeft: number }>();
  private readonly freeSlots: number[] = [];
  private readonly counted = new Map<Step, number>();
  private readonly copied = new Map<Step, number>();
  /** For a step that only one wide union needs, that union. */
  private readonly unions = mapOfSteps<Step>();
  /** The slot in which each wide union has gathered such steps so far. */
  private readonly gathered = new Map<Step, number>();
  private loads = 0;

  /** The plan's last `copiedOutputs` outputs are copied, and the others counted. */
  constructor(
    private readonly plan: Plan,
    copiedOutputs: number,
  ) {
    const firstCopied = plan.outputs.length - copiedOutputs;
    plan.outputs.forEach((output, index) => {
      if (index < firstCopied) this.counted.set(output, index);
      else this.copied.set(output, index - firstCopied);
    });
  }

  /** Comes before any `add`. The union then takes in its own inputs as they are made, so that they need not all wait in slots. */
  expect(union: Operation): void {
    for (const input of union.inputs) if (this.plan.usesOf(input) === 1) this.unions.set(input, union);
  }

  add(step: Step): void {
    const waiting = this.gathered.has(step)
      ? inputsOf(step).filter((input) => this.live.has(input))
      : inputsOf(step);
    const inputs = waiting.map((input) => this.live.get(input)!.slot);
    const [count, copy, union] = [this.counted.get(step), this.copied.get(step), this.unions.get(step)];
    const usesLeft = this.plan.usesOf(step) - Number(count !== undefined) - Number(copy !== undefined);
    if (step.operator === 'and' && inputs.length === 2 && usesLeft === 0 && copy === undefined) {
      // An intersection that is only counted is never written out.
      this.count(count!, inputs[0]!, inputs[1]!);
    } else {
      const slot = this.compute(step, inputs);
      if (count !== undefined) this.count(count, slot, slot);
      if (copy !== undefined) this.emit('copy', copy, slot);
      if (union) this.gather(union, slot);
      else if (usesLeft > 0) this.live.set(step, { slot, usesLeft });
      else this.freeSlots.push(slot);
    }
    for (const input of waiting) this.release(input);
  }

  private compute(step: Step, inputs: number[]): number {
    const { operator } = step;
    const gathered = this.gathered.get(step);
    if (gathered !== undefined) {
      this.gathered.delete(step);
      for (const next of inputs) this.emit('or', gathered, gathered, next);
      return gathered;
    }
    const [first, second, ...rest] = inputs;
    const slot = this.freeSlots.pop() ?? this.slotCount++;
    if (operator === 'read') {
      this.emit('load', slot, this.loads++);
    } else if (operator === 'lookup') {
      this.instructions.push({ action: operator, target: slot, digits: inputs, step });
    } else if (second === undefined) {
      this.emit('or', slot, first!);
    } else if (operator === 'or' && rest.length === 0 && this.plan.usesOf(step.inputs[1]!) === 1) {
      this.unite(slot, first!, second);
    } else {
      this.emit(operator, slot, first!, second);
      for (const next of rest) this.emit(operator, slot, slot, next);
    }
    return slot;
  }

  private gather(union: Step, slot: number): void {
    const gathered = this.gathered.get(union);
    if (gathered === undefined) {
      this.gathered.set(union, slot);
    } else {
      this.unite(gathered, gathered, slot);
      this.freeSlots.push(slot);
    }
  }

  /** Nothing else needs `second`. So if it is an intersection that was just made, it need not be written out. */
  private unite(target: number, first: number, second: number): void {
    const last = this.instructions.at(-1);
    if (last?.action !== 'and' || last.target !== second) return this.emit('or', target, first, second);
    this.instructions.pop();
    this.emit('orBoth', target, first, last.first, last.second);
  }

  private release(step: Step): void {
    const place = this.live.get(step)!;
    if (--place.usesLeft > 0) return;
    this.live.delete(step);
    this.freeSlots.push(place.slot);
  }

  private count(output: number, first: number, second: number): void {
    const last = this.instructions.at(-1);
    if (last?.action === 'count' && last.first === first) last.cells.push({ output, second });
    else this.instructions.push({ action: 'count', first, cells: [{ output, second }] });
  }

  private emit(action: Move['action'], target: number, first: number, second = first, third = first): void {
    this.instructions.push({ action, target, first, second, third });
  }
}
