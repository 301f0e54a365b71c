import { LIMITS } from '../../config/limits';
import { ConflictError, InputError } from '../../errors';
import { chunksOf, entryOf, groupBy, sumOf } from '../../lists';
import {
  type Assignment,
  type Recorder,
  tooManyTraits,
  tooManyValues,
  type TraitCatalog,
  type TraitRoom,
} from '../../store';
import { forEachInTurns } from '../../turns';
import type { UserId } from '../../users/user-ids';
import { IdTable } from './id-table';
import type { TraitEstimate } from './trait-estimate';

/** One value of one user, at its place in a request. Null clears the trait. */
export interface Change {
  index: number;
  id: UserId;
  trait: string;
  value: string | null;
}

export interface RefusedChange extends Change {
  error: InputError | ConflictError;
}

/** The new values of one trait for which a limit leaves no room. */
export interface Excess {
  name: string;
  values: ReadonlySet<string | null>;
  /** Names the trait, the limit and the fix. */
  reason: string;
}

/**
 * Records traits as far as the limits allow, where the recorder alone would refuse them all. A user whose value
 * finds no room loses the trait, since the old value is known to be out of date.
 */
export class TraitQuota {
  /** The new values that a dry run would have stored by now, by trait. */
  private readonly pretended = new Map<string, IdTable>();

  constructor(
    private readonly catalog: TraitCatalog,
    private readonly recorder: Recorder,
    private readonly signal?: AbortSignal,
  ) {}

  /** A user's last value of a trait wins. Gives the changes that were refused, and stores all others. */
  async recordChanges(changes: readonly Change[]): Promise<RefusedChange[]> {
    const refused: RefusedChange[][] = [];
    for (const some of chunksOf([...groupBy(changes, ({ trait }) => trait)], LIMITS.traits))
      refused.push(await this.recordByTrait(new Map(some)));
    return refused.flat();
  }

  /** Takes one assignment for each trait. Gives what was left out. */
  async record(assignments: readonly Assignment[]): Promise<Excess[]> {
    const room = await this.catalog.room();
    let excesses = surelyFit(assignments, room) ? [] : await this.judge(assignments, room);
    for (;;) {
      try {
        await this.recorder.recordTraits(without(excesses, assignments), this.signal);
        return excesses;
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        // Another request may have taken the room meanwhile.
        const latest = await this.judge(assignments, await this.catalog.room());
        if (sizeOf(latest) <= sizeOf(excesses)) throw error;
        excesses = latest;
      }
    }
  }

  /** Gives what `record` would, after all that was rehearsed before. It only adds to the estimate. */
  async rehearse(assignments: readonly Assignment[], estimate: TraitEstimate): Promise<Excess[]> {
    for (const assignment of assignments) await estimate.addUsers(assignment);
    return this.judge(assignments, await this.catalog.room(), (name, values) => {
      estimate.addValues(name, values);
      const table = entryOf(this.pretended, name, IdTable);
      return forEachInTurns(values, this.signal, (value) => void table.numberOf(value));
    });
  }

  private async recordByTrait(byTrait: ReadonlyMap<string, Change[]>): Promise<RefusedChange[]> {
    const assignments = [...byTrait].map(([name, changes]) => ({
      name,
      ids: changes.map(({ id }) => id),
      values: changes.map(({ value }) => value),
    }));
    try {
      return (await this.record(assignments)).flatMap(({ name, values, reason }) => {
        const error = new InputError(reason);
        return byTrait.get(name)!.flatMap((change) => (values.has(change.value) ? { ...change, error } : []));
      });
    } catch (error) {
      if (!(error instanceof ConflictError)) throw error;
      if (byTrait.size === 1) return [...byTrait.values()][0]!.map((change) => ({ ...change, error }));
      // One trait that Redis has damaged must not stop the others.
      const refused: RefusedChange[][] = [];
      for (const one of byTrait) refused.push(await this.recordByTrait(new Map([one])));
      return refused.flat();
    }
  }

  /** Gives the room to each trait's new values in their order. */
  private async judge(
    assignments: readonly Assignment[],
    room: TraitRoom,
    admit?: (name: string, values: string[]) => Promise<void>,
  ): Promise<Excess[]> {
    const wanted: { name: string; values: string[] }[] = [];
    for (const assignment of assignments)
      wanted.push({ name: assignment.name, values: await this.newValuesOf(assignment) });

    const excesses: Excess[] = [];
    let { traits } = room;
    let shared = room.values - sumOf([...this.pretended.values()].map(({ size }) => size));
    // The most modest go first, so that a column of companies does not take the last places from one of plans.
    for (const { name, values } of wanted.sort((a, b) => a.values.length - b.values.length)) {
      if (values.length === 0) continue;
      const isRefused = room.valuesOf(name) === undefined && traits-- <= 0;
      const own = (room.valuesOf(name) ?? LIMITS.traitValues) - (this.pretended.get(name)?.size ?? 0);
      const fitting = isRefused ? 0 : Math.max(0, Math.min(values.length, own, shared));
      if (fitting < values.length) {
        const refusal = isRefused
          ? tooManyTraits(name)
          : tooManyValues(name, own <= shared ? 'trait' : 'all');
        excesses.push({ name, values: new Set(values.slice(fitting)), reason: refusal.message });
      }
      await admit?.(name, values.slice(0, fitting));
      shared -= fitting;
    }
    return excesses;
  }

  private async newValuesOf({ name, values }: Assignment): Promise<string[]> {
    const [distinct, pretended] = [new Set<string>(), this.pretended.get(name)];
    await forEachInTurns(values, this.signal, (value) => {
      if (value !== null && !pretended?.has(value)) distinct.add(value);
    });
    const trait = await this.catalog.find(name);
    const numbers = trait ? await this.catalog.numbersOf(trait, [...distinct]) : [];
    return [...distinct].filter((_, index) => !numbers[index]);
  }
}

/** Whether there is room even if every value is new. Then none needs looking up. */
function surelyFit(assignments: readonly Assignment[], room: TraitRoom): boolean {
  return (
    assignments.filter(({ name }) => room.valuesOf(name) === undefined).length <= room.traits &&
    assignments.every(({ name, values }) => values.length <= (room.valuesOf(name) ?? LIMITS.traitValues)) &&
    sumOf(assignments.map(({ values }) => values.length)) <= room.values
  );
}

function without(excesses: readonly Excess[], assignments: readonly Assignment[]): Assignment[] {
  return assignments.map((assignment) => {
    const excess = excesses.find(({ name }) => name === assignment.name);
    if (!excess) return assignment;
    return {
      ...assignment,
      values: assignment.values.map((value) => (excess.values.has(value) ? null : value)),
    };
  });
}

const sizeOf = (excesses: readonly Excess[]): number => sumOf(excesses.map(({ values }) => values.size));
