import { type Recorder, RecordError, type UserId } from '../../client';
import { messageOf } from '../../errors';
import type { TrackOptions } from '../options';
import type { HostResponse } from './after-guards';

const TRACKED = Symbol('rollcall:tracked');

/** What one module's tracker knew of a request once the guards had let it in. */
interface TrackedRequest {
  tracker: RequestTracker;
  request: unknown;
  userId: UserId | bigint | undefined;
}

type TrackedResponse = HostResponse & { [TRACKED]?: TrackedRequest[] };

/** Records the host's HTTP requests for one `RollcallModule`. */
export class RequestTracker {
  constructor(
    private readonly options: TrackOptions,
    private readonly track: Recorder['track'],
    private readonly report: (error: RecordError) => void,
  ) {}

  /** Records an event of a request in each module that tracks it. */
  static recordEvent(response: TrackedResponse, event: string): void {
    for (const { tracker, request, userId: earlyId } of response[TRACKED] ?? []) {
      // A handler that signs up or signs in has a user only by now.
      const userId = earlyId ?? tracker.userOf(request);
      if (userId === undefined) continue;
      tracker.track(userId);
      tracker.track(userId, event);
    }
  }

  recordRequest(request: unknown, response: TrackedResponse): void {
    const userId = this.userOf(request);
    if (userId !== undefined) this.track(userId);
    (response[TRACKED] ??= []).push({ tracker: this, request, userId });
  }

  private userOf(request: unknown): UserId | bigint | undefined {
    try {
      return this.options.userId(request) ?? undefined;
    } catch (cause) {
      this.report(new RecordError(`track.userId failed: ${messageOf(cause)}`, [], undefined, { cause }));
      return undefined;
    }
  }
}
