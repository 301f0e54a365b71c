import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Day } from '../calendar/day';
import { VisitRecorder } from '../store/days/visit.recorder';
import type { UserId } from '../users/user-ids';

/** Merges the single logins of one turn of the event loop into one write for each event and day. */
@Injectable()
export class LoginBatcher {
  private readonly open = new Map<string, { ids: UserId[]; written: Promise<void> }>();

  constructor(private readonly recorder: VisitRecorder) {}

  record(event: string, day: Day, id: UserId): Promise<void> {
    const name = `${day} ${event}`;
    let batch = this.open.get(name);
    if (!batch) {
      const ids: UserId[] = [];
      const written = nextTurn().then(() => {
        this.open.delete(name);
        return this.recorder.record(event, day, ids);
      });
      this.open.set(name, (batch = { ids, written }));
    }
    batch.ids.push(id);
    return batch.written;
  }
}
