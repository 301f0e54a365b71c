import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings';
import { quoted } from '../errors';
import { Layout } from './layout';
import { type UserId, UserIds } from './user-ids';

/** Ids that are their own offsets, counted from `ID_BASE`. */
@Injectable()
export class IntegerIds extends UserIds {
  private readonly lowest: number;
  private readonly highest: number;

  constructor(
    settings: Settings,
    private readonly layout: Layout,
  ) {
    super();
    this.lowest = settings.idBase;
    this.highest = settings.idBase + layout.capacity - 1;
  }

  read(value: unknown): number | undefined {
    const id = wholeNumberOf(value);
    return id !== undefined && id >= this.lowest && id <= this.highest ? id : undefined;
  }

  offsetsOf(ids: readonly UserId[]): readonly number[] {
    const numbers = ids as readonly number[];
    return this.lowest === 0 ? numbers : numbers.map((id) => id - this.lowest);
  }

  find(ids: readonly UserId[]): Promise<readonly number[]> {
    return Promise.resolve(this.offsetsOf(ids));
  }

  idsAt(offsets: readonly number[]): Promise<number[]> {
    return Promise.resolve(offsets.map((offset) => offset + this.lowest));
  }

  protected objectionTo(value: unknown): string {
    if (wholeNumberOf(value) === undefined) {
      const hint =
        typeof value === 'string' && value !== '' ? '; other ids need USER_IDS=string, in a new store' : '';
      return `must be a whole number of 0 or more, not ${quoted(value)}${hint}`;
    }
    const room = this.layout.isSharded ? 'LAYOUT=sharded holds 2^32' : 'LAYOUT=flat holds 2^27';
    return (
      `must be from ${this.lowest} to ${this.highest}, not ${quoted(value)}: ${room} ids from ID_BASE. ` +
      `Other ids need a new store, with another ID_BASE${this.layout.isSharded ? '' : ', LAYOUT=sharded'} or USER_IDS=string`
    );
  }
}

function wholeNumberOf(value: unknown): number | undefined {
  if (typeof value === 'string') return numberOfDigits(value);
  // Adding 0 turns -0 into 0.
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 ? value + 0 : undefined;
}

/** Several times as fast as a pattern and `Number`, which an import would need for each row. */
function numberOfDigits(text: string): number | undefined {
  let value = 0;
  for (let index = 0; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 48;
    if (digit < 0 || digit > 9) return undefined;
    value = value * 10 + digit;
  }
  return text === '' ? undefined : value;
}
