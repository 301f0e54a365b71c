import type { Day } from '../calendar/day';
import type { Settings } from '../config/settings';
import type { Visits } from '../store/days/visit.recorder';
import { IdArena, type IdList, PackedIdList } from './id.list';
import type { Visit } from './row.reader';

// Many integer ids make a day's bits dense enough to be sent as bytes. String ids gain little by
// waiting, and each is a slice that keeps its whole block of the file in memory.
const CAPACITY = {
  integer: { rows: 10_000_000, characters: Infinity },
  string: { rows: 20_000, characters: 8_000_000 },
};

const MAX_DAYS = 50_000;
/** Logins wait while one day's write is prepared. */
const MAX_IDS_PER_DAY = 50_000;

/** Gathers rows by event and day, in bounded memory, so that a file's order hardly matters. */
export class VisitBuffer {
  private readonly events = new Map<string, Map<Day, IdList>>();
  private readonly arena: IdArena;
  private days = 0;
  private rows = 0;
  private characters = 0;
  private hasFullDay = false;

  constructor(private readonly settings: Settings) {
    this.arena = new IdArena(settings.idBase);
  }

  add({ event, day, id }: Visit): void {
    let days = this.events.get(event);
    if (!days) this.events.set(event, (days = new Map<Day, IdList>()));
    let ids = days.get(day);
    if (!ids) {
      ids = this.settings.userIds === 'integer' ? new PackedIdList(this.arena) : [];
      days.set(day, ids);
      this.days++;
    }
    ids.push(id);
    if (ids.length >= MAX_IDS_PER_DAY) this.hasFullDay = true;
    this.rows++;
  }

  /** Notes that more of the file was read, and gives what must be written now. */
  takeDue(charactersRead: number): Visits[] {
    this.characters += charactersRead;
    const { rows, characters } = CAPACITY[this.settings.userIds];
    const isFull =
      this.hasFullDay || this.days >= MAX_DAYS || this.rows >= rows || this.characters >= characters;
    return isFull ? this.takeAll() : [];
  }

  /** The visits must be written before the next `add`, which reuses their memory. */
  takeAll(): Visits[] {
    const all = [...this.events].flatMap(([event, days]) =>
      [...days].map(([day, list]) => ({ event, day, ids: () => list.slice() })),
    );
    this.events.clear();
    this.arena.reset();
    [this.days, this.rows, this.characters, this.hasFullDay] = [0, 0, 0, false];
    return all;
  }
}
