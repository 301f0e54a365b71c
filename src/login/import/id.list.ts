import type { UserId } from '../../users/user-ids';

const IDS_PER_PACK = 256;

/** A growing list of ids. Integers take four bytes each, outside the heap, which V8 lets grow severalfold. */
export class IdList {
  length = 0;
  private readonly loose: UserId[] = [];
  private readonly packs: Uint32Array[] = [];

  constructor(private readonly idBase: number) {}

  push(id: UserId): void {
    const { loose } = this;
    loose[this.length++ - this.packs.length * IDS_PER_PACK] = id;
    if (typeof id !== 'number' || this.length % IDS_PER_PACK !== 0) return;
    const pack = new Uint32Array(IDS_PER_PACK);
    for (let index = 0; index < IDS_PER_PACK; index++) pack[index] = (loose[index] as number) - this.idBase;
    this.packs.push(pack);
  }

  toArray(): UserId[] {
    const ids = this.loose.slice(0, this.length - this.packs.length * IDS_PER_PACK);
    for (const pack of this.packs) for (const offset of pack) ids.push(offset + this.idBase);
    return ids;
  }
}
