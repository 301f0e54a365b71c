import { sumOf } from '../lists';
import type { ServerInfo } from '../redis/connection';
import { forEachInTurns } from '../turns';
import { longestOf, type Operation, type Plan, type Read, type Step } from './plan';

// Work is measured in the bytes that Redis 7.0's BITOP reads or writes in the same time.
// These figures choose between ways that give the same answer, so a wrong one only costs time.

/** Redis gets through this much in a few milliseconds. */
export const SCRIPT_WORK_BYTES = 64 * 1024 * 1024;
export const KEY_WORK_BYTES = 40_000;

/** The most that the scratch keys of one plan may hold. */
export const MAX_SCRATCH_BYTES = 64 * 1024 * 1024;

/** With fewer keys than this, fetching them all is as fast as folding them first. */
export const MIN_FOLDED_KEYS = 4;

/** The work for each byte, where servers differ. */
export interface Costs {
  bitop: number;
  minus: number;
  bitcount: number;
}

const SERVERS = {
  redis7: { bitop: 1, minus: 2, bitcount: 5 },
  /** Valkey's BITCOUNT uses vector instructions from 8.1 on. */
  valkey: { bitop: 1, minus: 2, bitcount: 1 },
  /** From 8.2 on, Redis's BITOP uses them too, and has DIFF. */
  redis8: { bitop: 0.6, minus: 0.75, bitcount: 1 },
} satisfies Record<string, Costs>;

/** What is assumed of a server that has not been asked, and the least that is assumed when scripts are cut. */
export const CAUTIOUS: Costs = { bitop: 1, minus: 2, bitcount: 3 };

/** The work for each byte, where all servers are alike. BITOP goes byte by byte beyond its shortest source. */
const PER_BYTE = { beyondShortest: 20, newMemory: 15, fetch: 9, combineHere: 0.5, countHere: 1 };

/** Redis's allocator reuses this much freed memory, and gives longer runs back to the system. */
const REUSED_MEMORY_BYTES = 8 * 1024 * 1024;

export const bytesOf = (steps: readonly Step[]): number => sumOf(steps.map(({ bytes }) => bytes));

/** The costs of the slowest of some servers. */
export function costsOf(servers: readonly ServerInfo[]): Costs {
  const isFrom = (version = '', first: string): boolean =>
    version.localeCompare(first, 'en', { numeric: true }) >= 0;
  const isRedis8 = ({ redis_version }: ServerInfo): boolean => isFrom(redis_version, '8.2');
  if (servers.every(isRedis8)) return SERVERS.redis8;
  const countFast = servers.every((server) => isRedis8(server) || isFrom(server.valkey_version, '8.1'));
  return countFast ? SERVERS.valkey : SERVERS.redis7;
}

export function workToCombine({ operator, inputs, bytes }: Operation, costs: Costs): number {
  const shortest = inputs.reduce((least, input) => Math.min(least, input.bytes), bytes);
  const perByte = operator === 'minus' ? costs.minus : costs.bitop;
  // Where lengths differ by more, bitmaps.lua pads the shorter key.
  const uneven = Math.min(bytes - shortest, bytes / 2);
  return perByte * (inputs.length + 1) * (bytes + KEY_WORK_BYTES) + PER_BYTE.beyondShortest * uneven;
}

export const workToCount = ({ bytes }: Step, costs: Costs): number => costs.bitcount * bytes + KEY_WORK_BYTES;

/** The work of getting memory for scratch to hold `heldBytes`, where it held at most `peakBytes` before. */
export const workToGrow = (heldBytes: number, peakBytes: number): number =>
  PER_BYTE.newMemory * Math.max(0, heldBytes - Math.max(peakBytes, REUSED_MEMORY_BYTES));

/** As `workToGrow`, for one new key. */
export const workToAllocate = ({ bytes }: Step, heldBytes: number, peakBytes: number): number =>
  bytes >= REUSED_MEMORY_BYTES ? PER_BYTE.newMemory * bytes : workToGrow(heldBytes, peakBytes);

/** Whether Redis would count all of a plan's outputs within a few milliseconds. */
export function isShort({ operations, outputs }: Plan): boolean {
  if (operations.length === 0 && outputs.length === 1) return true;
  let room = SCRIPT_WORK_BYTES;
  return (
    operations.every((operation) => (room -= workToCombine(operation, CAUTIOUS)) >= 0) &&
    outputs.every((output) => (room -= workToCount(output, CAUTIOUS)) >= 0)
  );
}

/** The work of counting a plan's outputs in either way. Inside Redis, copies and memory come on top. */
export async function estimate(
  plan: Plan,
  costs: Costs,
  signal: AbortSignal,
): Promise<{ inRedis: number; streamed: number }> {
  let [inRedis, streamed] = [0, 0];
  await forEachInTurns(plan.steps, signal, (step) => {
    if (step.operator === 'read') {
      streamed += PER_BYTE.fetch * step.bytes + KEY_WORK_BYTES;
      return;
    }
    inRedis += workToCombine(step, costs);
    streamed += PER_BYTE.combineHere * (step.inputs.length - 1) * step.bytes;
    const inputs = foldableInputs(step, plan);
    if (inputs.length === 0) return;
    streamed += workToCombine({ ...step, inputs }, costs) - PER_BYTE.fetch * (bytesOf(inputs) - step.bytes);
  });
  await forEachInTurns(plan.outputs, signal, (output) => {
    inRedis += workToCount(output, costs);
    streamed += PER_BYTE.countHere * output.bytes;
  });
  return { inRedis, streamed };
}

/**
 * The keys that are folded inside Redis before an operation is streamed, if there are enough. No other
 * step may read them, since a key that is read twice could change in between.
 */
export function foldableInputs({ inputs }: Operation, plan: Plan): Read[] {
  if (inputs.length < MIN_FOLDED_KEYS) return [];
  const own = inputs.filter(
    (input): input is Read =>
      input.operator === 'read' && !input.reader && !input.bitmap && plan.usesOf(input) === 1,
  );
  // BITOP takes tens of milliseconds over large keys of unequal length, which is longer than fetching them.
  const longest = longestOf(own);
  const alike = longest < REUSED_MEMORY_BYTES ? own : own.filter(({ bytes }) => bytes >= 0.95 * longest);
  return alike.length < MIN_FOLDED_KEYS ? [] : alike;
}
