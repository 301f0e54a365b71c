import type { UserId } from '../users/user-ids';

const CELLS_PER_RUN = 32;
const CELLS_PER_SLAB = 2 ** 16;

/** A growing list of ids. */
export interface IdList {
  readonly length: number;
  push(id: UserId): unknown;
  slice(): UserId[];
}

/** Holds many lists' integer ids in four bytes each, outside the heap, which V8 lets grow severalfold. */
export class IdArena {
  private readonly slabs: Uint32Array[] = [];
  private used = 0;

  constructor(private readonly idBase: number) {}

  /** Returns the first of `CELLS_PER_RUN` free cells. */
  reserveRun(): number {
    if (this.used === this.slabs.length * CELLS_PER_SLAB) this.slabs.push(new Uint32Array(CELLS_PER_SLAB));
    this.used += CELLS_PER_RUN;
    return this.used - CELLS_PER_RUN;
  }

  set(cell: number, id: number): void {
    this.slabs[Math.floor(cell / CELLS_PER_SLAB)]![cell % CELLS_PER_SLAB] = id - this.idBase;
  }

  get(cell: number): number {
    return this.slabs[Math.floor(cell / CELLS_PER_SLAB)]![cell % CELLS_PER_SLAB]! + this.idBase;
  }

  /** Frees every cell for new lists. */
  reset(): void {
    this.used = 0;
  }
}

export class PackedIdList implements IdList {
  length = 0;
  private readonly runs: number[] = [];

  constructor(private readonly arena: IdArena) {}

  push(id: number): void {
    if (this.length % CELLS_PER_RUN === 0) this.runs.push(this.arena.reserveRun());
    this.arena.set(this.cellOf(this.length++), id);
  }

  slice(): number[] {
    // Sized at once: a long array that grows leaves several times its size to the collector.
    const ids = new Array<number>(this.length);
    for (let index = 0; index < ids.length; index++) ids[index] = this.arena.get(this.cellOf(index));
    return ids;
  }

  private cellOf(index: number): number {
    return this.runs[Math.floor(index / CELLS_PER_RUN)]! + (index % CELLS_PER_RUN);
  }
}
