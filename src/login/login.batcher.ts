import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Day } from '../calendar/day';
import { VisitRecorder } from '../store/work/recorder';
import type { UserId } from '../users/user-ids';

/** Merges the single logins of one turn of the event loop into one write for each event and day. */
@Injectable()
export class LoginBatcher {
  private readonly open = new Map<string, { ids: UserId[]; added: Promise<Set<UserId>> }>();

  constructor(private readonly recorder: VisitRecorder) {}

  /** Resolves to true for the one login that put the user into that day. */
  async record(event: string, day: Day, id: UserId): Promise<boolean> {
    const name = `${day} ${event}`;
    let batch = this.open.get(name);
    if (!batch) {
      const ids: UserId[] = [];
      const added = nextTurn().then(() => {
        this.open.delete(name);
        return this.recorder.add(event, day, ids);
      });
      this.open.set(name, (batch = { ids, added }));
    }
    batch.ids.push(id);
    // Of equal logins in one batch, only the first finds its id still there.
    return (await batch.added).delete(id);
  }
}
