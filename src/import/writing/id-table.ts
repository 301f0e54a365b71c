import { randomInt } from 'node:crypto';

const WORD_BYTES = 4;
/** An entry is its id's number, hash and length in bytes, and then the id in UTF-8, padded with zeros. */
const [NUMBER, HASH, LENGTH, TEXT] = [0, 1, 2, 3];

/**
 * Numbers string ids, or a trait's values, in order of arrival, as a hash table outside the heap. With a `Map`,
 * a million UUIDs take several times the memory, and looking them up is the slowest step of an import.
 */
export class IdTable {
  /** Where each id's entry begins, by number. */
  private readonly starts: number[] = [];
  private readonly seed = randomInt(2 ** 31);
  private words = new Int32Array(2 ** 14);
  private text = Buffer.from(this.words.buffer);
  /** No entry begins at 0, so that 0 can mark a free slot. */
  private end = 1;
  private slots = new Int32Array(2 ** 10);

  get size(): number {
    return this.starts.length;
  }

  get bytes(): number {
    return this.end * WORD_BYTES;
  }

  has(id: string): boolean {
    return this.slots[this.slotOf(this.draft(id))] !== 0;
  }

  /** A new id gets the number `size`. */
  numberOf(id: string): number {
    const end = this.draft(id);
    const slot = this.slotOf(end);
    const { words, slots, end: start } = this;
    if (slots[slot] !== 0) return words[slots[slot]! + NUMBER]!;
    [slots[slot], words[start + NUMBER], this.end] = [start, this.size, end];
    if (this.starts.push(start) * 2 > slots.length) this.growSlots();
    return this.size - 1;
  }

  idAt(number: number): string {
    const start = this.starts[number]!;
    const first = (start + TEXT) * WORD_BYTES;
    return this.text.toString('utf8', first, first + this.words[start + LENGTH]!);
  }

  /** Writes an id's entry after the last one, where it stays only if it is new. Returns where it ends. */
  private draft(id: string): number {
    // No character takes more than a word.
    if (this.end + TEXT + id.length > this.words.length) this.growEntries();
    const { words, text, end: start } = this;
    const first = (start + TEXT) * WORD_BYTES;
    const length = text.write(id, first);
    const end = start + TEXT + Math.ceil(length / WORD_BYTES);
    for (let byte = first + length; byte < end * WORD_BYTES; byte++) text[byte] = 0;
    let hash = this.seed;
    for (let index = start + TEXT; index < end; index++) hash = mix(hash ^ words[index]!);
    words[start + HASH] = mix(hash);
    words[start + LENGTH] = length;
    return end;
  }

  /** The slot of the entry that equals the draft, or else the free one that it would take. */
  private slotOf(draftEnd: number): number {
    const { words, slots, end: start } = this;
    let slot = words[start + HASH]! & (slots.length - 1);
    while (slots[slot] !== 0 && !this.isSame(slots[slot]!, start, draftEnd - start))
      slot = (slot + 1) & (slots.length - 1);
    return slot;
  }

  private isSame(first: number, second: number, size: number): boolean {
    for (let index = HASH; index < size; index++) {
      if (this.words[first + index] !== this.words[second + index]) return false;
    }
    return true;
  }

  private growEntries(): void {
    const words = new Int32Array(this.words.length * 4);
    words.set(this.words);
    [this.words, this.text] = [words, Buffer.from(words.buffer)];
  }

  private growSlots(): void {
    const slots = (this.slots = new Int32Array(this.slots.length * 2));
    for (const start of this.starts) {
      let slot = this.words[start + HASH]! & (slots.length - 1);
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = start;
    }
  }
}

function mix(value: number): number {
  const product = Math.imul(value, 0x85ebca6b);
  return product ^ (product >>> 15);
}
