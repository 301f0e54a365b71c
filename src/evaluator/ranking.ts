import { bitAt, type Stretch, wholeWords } from './bits';

export interface Scored {
  offset: number;
  score: number;
}

/** The best `limit` of some users: the highest score first, and ties by offset. */
export function bestOf(users: readonly Scored[], limit: number): Scored[] {
  return users.toSorted((a, b) => b.score - a.score || a.offset - b.offset).slice(0, limit);
}

/**
 * Finds the highest scores of a tally whose digits pass by in stretches, from the lowest offset up. It compares
 * 32 users at once with the score that they have to beat, and looks at single users only where one does.
 */
export class Ranking {
  /** How many users have a higher score than `own`, if that is not 0. */
  ahead = 0;
  private candidates: Scored[] = [];

  /**
   * @param toBeat Only higher scores are of interest. It rises as the places fill.
   * @param own A user whose score is known, and who is left out.
   */
  constructor(
    private readonly limit: number,
    private toBeat: number,
    private readonly own?: Scored,
  ) {}

  get best(): Scored[] {
    return bestOf(this.candidates, this.limit);
  }

  /** Takes the same stretch of each digit, lowest first, and may change them. `base` is the offset of the shard's first bit. */
  add(digits: readonly Stretch[], base: number): void {
    const first = base + 8 * digits[0]!.start;
    const bitmaps = digits.map(({ bytes }) => bytes);
    const words = bitmaps.map(
      ({ buffer, byteOffset, length }) => new Int32Array(buffer, byteOffset, wholeWords(length) / 4),
    );
    const { own } = this;
    if (own && own.offset >= first && own.offset < first + 8 * bitmaps[0]!.length) {
      const bit = own.offset - first;
      for (const bitmap of bitmaps) bitmap[bit >>> 3]! &= ~(0x80 >>> (bit & 7));
    }
    for (let index = 0; index < words[0]!.length; index++) {
      if (own?.score) this.ahead += bitsIn(above(words, index, own.score));
      if (above(words, index, this.toBeat) !== 0) this.takeWord(bitmaps, index, first);
    }
  }

  private takeWord(bitmaps: readonly Uint8Array[], index: number, first: number): void {
    for (let bit = 32 * index; bit < 32 * (index + 1); bit++) {
      let score = 0;
      for (let place = 0; place < bitmaps.length; place++) score |= bitAt(bitmaps[place]!, bit) << place;
      if (score > this.toBeat) this.candidates.push({ offset: first + bit, score });
    }
    if (this.candidates.length < 2 * this.limit) return;
    this.candidates = this.best;
    // Whoever comes later loses a tie.
    this.toBeat = this.candidates.at(-1)!.score;
  }
}

/** Those of one word's users who have more than a score, found digit by digit from the highest. */
function above(digits: readonly Int32Array[], index: number, score: number): number {
  let higher = 0;
  let equal = -1;
  for (let place = digits.length - 1; place >= 0 && equal !== 0; place--) {
    const digit = digits[place]![index]!;
    if ((score >>> place) & 1) {
      equal &= digit;
    } else {
      higher |= equal & digit;
      equal &= ~digit;
    }
  }
  return higher;
}

function bitsIn(word: number): number {
  let count = 0;
  for (let rest = word; rest !== 0; rest &= rest - 1) count++;
  return count;
}
