import { Injectable, Logger } from '@nestjs/common';
import { Clock } from '../../calendar/clock';
import { grouped } from '../../errors';
import type { MessageError } from './tracker.dto';

const PAUSE_MS = 60_000;

/** The trackers' libraries do not read the reply, so rejected messages are logged, at most once a minute. */
@Injectable()
export class RejectionLog {
  private readonly logger = new Logger('Trackers');
  private loggedAt = -Infinity;

  constructor(private readonly clock: Clock) {}

  note(errors: readonly MessageError[]): void {
    if (errors.length === 0 || Math.abs(this.clock.now() - this.loggedAt) < PAUSE_MS) return;
    this.loggedAt = this.clock.now();
    // A message begins with its field. The rest may quote a user's id, which the log never holds.
    const fields = new Set(errors.map(({ message }) => message.split(' ')[0]));
    this.logger.warn(
      `POST /v1/batch rejected ${grouped(errors.length)} of a batch's messages, for their ${[...fields].join(', ')}`,
    );
  }
}
