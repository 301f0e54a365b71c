import { AGAIN, retry, WHILE_OTHERS_WRITE } from '../../retry';
import type { Base } from '../base/base';
import { replaceValue } from '../base/when-full';
import type { Copier } from './copier';

export interface Board {
  /** In the order in which they are shown. */
  pins: { id: string; name: string; query: string }[];
  /** No id is given twice, so a page that still shows a removed pin cannot change another. */
  lastId: number;
}

/** The dashboard's board, as one value. It holds no users, so no work but a copy goes through it. */
export class Pins {
  readonly copier: Copier;
  private readonly key: string;

  constructor(private readonly base: Base) {
    this.key = base.keys.of('pins');
    const record = (): Promise<string | null> => this.record();
    this.copier = {
      list: async () => ((await record()) === null ? [] : [{ name: 'pins' }]),
      async *read(name) {
        yield { name, bytes: Buffer.from((await record()) ?? '') };
      },
      write: async ({ bytes }) => {
        await base.redis.run((client) => client.set(this.key, bytes));
      },
    };
  }

  async read(): Promise<Board> {
    return boardOf(await this.record());
  }

  /** Stores the board as `edit` leaves it. If another change comes in between, `edit` runs again on the new board. */
  change<Result>(edit: (board: Board) => Result): Promise<Result> {
    return retry(WHILE_OTHERS_WRITE, async () => {
      const before = await this.record();
      const board = boardOf(before);
      const result = edit(board);
      const value = JSON.stringify(board);
      if (value === JSON.stringify(boardOf(before))) return result;
      const change = { expected: before ?? '', orAbsent: before === null, value };
      return (await replaceValue(this.base.redis, this.key, change)) ? result : AGAIN;
    });
  }

  private record(): Promise<string | null> {
    return this.base.redis.run((client) => client.get(this.key));
  }
}

function boardOf(record: string | null): Board {
  return record === null ? { pins: [], lastId: 0 } : (JSON.parse(record) as Board);
}
