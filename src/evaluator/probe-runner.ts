import { Injectable } from '@nestjs/common';
import { chunksOf, groupBy, sumOf } from '../lists';
import { RedisConnection } from '../redis/connection';
import { loadScripts } from '../redis/script';
import type { Operator } from '../sets/user-set';
import { forEachInTurns } from '../turns';
import { bitAt } from './bits';
import { mapOfSteps, type Plan, type Read, SourceLostError, type Step } from './plan';
import type { SplitMap } from './split-map';
import { isVirtualRead } from './virtual-sources';
import lua from './bitmaps.lua';

const SCRIPTS = loadScripts<{ probe: string[] | null }>(lua);

const KEYS_PER_SCRIPT = 1_000;
const MAX_BITS_PER_SCRIPT = 1_000;
const PROBES_PER_SCRIPT = 5_000;

const OPERATIONS: Record<Operator, (left: bigint, right: bigint) => bigint> = {
  and: (left, right) => left & right,
  or: (left, right) => left | right,
  xor: (left, right) => left ^ right,
  minus: (left, right) => left & ~right,
};

/** Each step's bits, as the binary digits of one number. */
type Values = SplitMap<Step, bigint>;

/** Runs a plan over a few users' bits alone, so that its time does not grow with the number of users. */
@Injectable()
export class ProbeRunner {
  constructor(private readonly redis: RedisConnection) {}

  /** For each output, whether each of the bits is set in it. */
  async run(plan: Plan, bits: readonly number[], signal: AbortSignal): Promise<boolean[][]> {
    const values: Values = mapOfSteps();
    const [together, plain, virtual]: [Read[], Read[], Read[]] = [[], [], []];
    await forEachInTurns(plan.reads, signal, (read) =>
      (read.isVirtual ? virtual : read.reader ? together : plain).push(read),
    );
    await Promise.all([
      // Sources with a reader must be read in one step, so they go first, into the same script.
      this.probeKeys(
        chunksOf(together.concat(plain), Math.max(KEYS_PER_SCRIPT, together.length)),
        bits,
        values,
        signal,
      ),
      probeVirtual(virtual, bits, values, signal),
    ]);

    const tables = await plan.tables();
    await forEachInTurns(plan.operations, signal, (operation) => {
      const { operator } = operation;
      const inputs = operation.inputs.map((input) => values.get(input)!);
      values.set(
        operation,
        operator === 'lookup'
          ? lookUp(inputs, tables.get(operation)!, bits.length)
          : inputs.reduce(OPERATIONS[operator]),
      );
    });
    return plan.outputs.map((output) =>
      Array.from(values.get(output)!.toString(2).padStart(bits.length, '0'), (digit) => digit === '1'),
    );
  }

  private async probeKeys(
    chunks: readonly Read[][],
    bits: readonly number[],
    values: Values,
    signal: AbortSignal,
  ): Promise<void> {
    for (const chunk of chunks) {
      const [keys, lengths] = [chunk.map(({ key }) => key), chunk.map(({ bytes }) => bytes)];
      const bitsPerScript = Math.min(MAX_BITS_PER_SCRIPT, Math.ceil(PROBES_PER_SCRIPT / chunk.length));
      const digits = chunk.map(() => '0b');
      for (const someBits of chunksOf(bits, bitsPerScript)) {
        signal.throwIfAborted();
        const reply = await this.redis.script(SCRIPTS.probe, { sources: keys }, { lengths, bits: someBits });
        if (!reply) throw new SourceLostError();
        reply.forEach((text, index) => (digits[index]! += text));
      }
      chunk.forEach((read, index) => values.set(read, BigInt(digits[index]!)));
    }
  }
}

function lookUp(digits: readonly bigint[], table: Uint8Array, users: number): bigint {
  const rows = digits.map((digit) => digit.toString(2).padStart(users, '0'));
  const numberOf = (user: number): number => sumOf(rows.map((row, place) => Number(row[user]) << place));
  return BigInt(`0b${Array.from({ length: users }, (_, user) => bitAt(table, numberOf(user))).join('')}`);
}

async function probeVirtual(
  all: readonly Read[],
  bits: readonly number[],
  values: Values,
  signal: AbortSignal,
): Promise<void> {
  for (const [reader, reads] of groupBy(all.filter(isVirtualRead), (read) => read.reader)) {
    (await reader.probe(reads, bits, signal)).forEach((text, index) =>
      values.set(reads[index]!, BigInt(`0b${text}`)),
    );
  }
}
