import { nextTurn, performance } from './timers';

const TURN_MS = 2;

/** Cuts long work into turns, between which the event loop serves other requests. */
export class Turns {
  private endsAt = performance.now() + TURN_MS;

  constructor(private readonly signal?: AbortSignal) {}

  get isOver(): boolean {
    return performance.now() > this.endsAt;
  }

  async next(): Promise<void> {
    await nextTurn();
    this.signal?.throwIfAborted();
    this.endsAt = performance.now() + TURN_MS;
  }
}

export async function forEachInTurns<Item>(
  items: Iterable<Item>,
  signal: AbortSignal | undefined,
  work: (item: Item) => void,
): Promise<void> {
  const turns = new Turns(signal);
  for (const item of items) {
    work(item);
    if (turns.isOver) await turns.next();
  }
}

export async function flatMapInTurns<Item, Result>(
  items: Iterable<Item>,
  resultsOf: (item: Item) => readonly Result[],
): Promise<Result[]> {
  const results: Result[] = [];
  await forEachInTurns(items, undefined, (item) => results.push(...resultsOf(item)));
  return results;
}
