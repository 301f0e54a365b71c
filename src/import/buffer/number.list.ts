const CELLS_PER_RUN = 32;
const CELLS_PER_SLAB = 2 ** 16;

/** Holds the numbers of many lists in four bytes each. Arrays on the heap would take several times as much. */
export class NumberArena {
  private readonly slabs: Uint32Array[] = [];
  private used = 0;

  /** Returns the first of `CELLS_PER_RUN` free cells. */
  reserveRun(): number {
    if (this.used === this.slabs.length * CELLS_PER_SLAB) this.slabs.push(new Uint32Array(CELLS_PER_SLAB));
    this.used += CELLS_PER_RUN;
    return this.used - CELLS_PER_RUN;
  }

  set(cell: number, value: number): void {
    this.slabs[Math.floor(cell / CELLS_PER_SLAB)]![cell % CELLS_PER_SLAB] = value;
  }

  get(cell: number): number {
    return this.slabs[Math.floor(cell / CELLS_PER_SLAB)]![cell % CELLS_PER_SLAB]!;
  }

  /** Frees every cell for new lists. */
  reset(): void {
    this.used = 0;
  }
}

/** A growing list of whole numbers below 2^32, kept in an arena. */
export class NumberList {
  length = 0;
  private readonly runs: number[] = [];

  constructor(private readonly arena: NumberArena) {}

  push(value: number): void {
    if (this.length % CELLS_PER_RUN === 0) this.runs.push(this.arena.reserveRun());
    this.arena.set(this.cellOf(this.length++), value);
  }

  slice(start: number, end: number): number[] {
    // Sized at once, because an array that grows leaves several times its size to the garbage collector.
    const values = new Array<number>(end - start);
    for (let index = 0; index < values.length; index++)
      values[index] = this.arena.get(this.cellOf(start + index));
    return values;
  }

  private cellOf(index: number): number {
    return this.runs[Math.floor(index / CELLS_PER_RUN)]! + (index % CELLS_PER_RUN);
  }
}
