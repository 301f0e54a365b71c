import type { Source, SourceReader } from '../../evaluator/plan';
import type { ShardKeys } from '../../layout/keys';
import { groupBy } from '../../lists';
import type { SliceRequest } from '../../redis/slices/slice.channel';
import type { PackedPieces } from './packed.pieces';
import { extentOf, PIECE_BYTES, type PieceName } from './piece';
import { expandRoaring } from './roaring';

/** Some pieces of an event, in the order of their days, and summaries that may stand for the first of them. */
export interface Union {
  event: string;
  pieces: readonly PieceName[];
  summaries?: readonly PieceName[];
}

/** Writes a source's bits from byte `start` of a piece on into a zeroed slice. `start` may be negative. */
type Expander = (start: number, into: Uint8Array) => void;

/** Gives one query its packed days as slices of bitmaps. It holds one piece of each source at a time. */
export class PackedReader implements SourceReader {
  private readonly unions = new Map<string, Union & { byNumber: Map<number, PieceName[]> }>();
  private held = { number: -1, expanders: new Map<string, Expander | undefined>() };

  constructor(
    private readonly store: PackedPieces,
    private readonly shard: ShardKeys,
  ) {}

  /** Equal names must mean equal unions. */
  sourceOf(name: string, union: Union): Source {
    const key = this.shard.packed(union.event);
    const byNumber = groupBy(union.pieces, ({ number }) => number);
    const source = { key: `${key} ${name}`, keys: [key], bytes: extentOf([...byNumber.keys()]) };
    this.unions.set(source.key, { ...union, byNumber });
    return { ...source, reader: this, isVirtual: true };
  }

  async read(requests: readonly SliceRequest[]): Promise<number[]> {
    for (const { into } of requests) into.fill(0);
    const parts = requests.flatMap((request) => numbersIn(request).map((number) => ({ number, request })));
    for (const [number, own] of [...groupBy(parts, (part) => part.number)].sort(([a], [b]) => a - b)) {
      const expanders = await this.hold(number, new Set(own.map(({ request }) => request.key)));
      for (const { request } of own) {
        expanders.get(request.key)?.(request.start - number * PIECE_BYTES, request.into);
      }
    }
    return requests.map(({ into }) => into.length);
  }

  private async hold(number: number, keys: Set<string>): Promise<Map<string, Expander | undefined>> {
    const earlier = this.held.number === number ? this.held.expanders : undefined;
    const expanders = new Map([...keys].map((key) => [key, earlier?.get(key)]));
    const singles: (PieceName & { key: string; event: string })[] = [];
    for (const key of keys) {
      const { event, byNumber, summaries } = this.unions.get(key)!;
      const pieces = byNumber.get(number);
      if (!pieces || earlier?.has(key)) continue;
      if (pieces.length === 1) singles.push({ ...pieces[0]!, key, event });
      else expanders.set(key, await this.unite({ event, pieces, summaries }, number));
    }
    for (const [event, names] of groupBy(singles, (single) => single.event)) {
      for await (const pieces of this.store.read(this.shard.packed(event), names)) {
        for (const [{ key }, piece] of pieces)
          expanders.set(key, (start, into) => expandRoaring(piece, start, into));
      }
    }
    this.held = { number, expanders };
    return expanders;
  }

  private async unite({ event, pieces, summaries = [] }: Union, number: number): Promise<Expander> {
    const bitmap = new Uint8Array(PIECE_BYTES);
    const last = summaries.findLast((name) => name.number === number);
    const summary = last && (await this.store.readOne(this.shard.packedSummaries(event), last));
    if (summary) expandRoaring(summary, 0, bitmap);
    const rest = summary ? pieces.filter(({ day }) => day > last.day) : pieces;
    for await (const some of this.store.read(this.shard.packed(event), rest)) {
      for (const [, piece] of some) expandRoaring(piece, 0, bitmap);
    }
    return (start, into) =>
      into.set(bitmap.subarray(Math.max(0, start), start + into.length), Math.max(0, -start));
  }
}

/** The numbers of the pieces that a slice reaches into. */
function numbersIn({ start, into }: SliceRequest): number[] {
  const numbers = [];
  for (let number = Math.floor(start / PIECE_BYTES); number * PIECE_BYTES < start + into.length; number++) {
    numbers.push(number);
  }
  return numbers;
}
