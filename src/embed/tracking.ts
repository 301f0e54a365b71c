import { type Recorder, RecordError, type UserId } from '../client';
import { messageOf } from '../errors';
import type { TrackOptions } from './options';
import type { HostResponse } from './tracking/after-guards';

const TRACKED = Symbol('rollcall:tracked');

/** A link in the chain of erasures. A request holds the open end that it found, so finished ones leave nothing behind. */
interface Erasures {
  isErased?: (userId: UserId | bigint) => boolean;
  next?: Erasures;
}

/** What one module's tracker knew of a request once the guards had let it in. */
interface TrackedRequest {
  tracker: RequestTracker;
  request: unknown;
  userId: UserId | bigint | undefined;
  erasuresSince: Erasures;
}

type TrackedResponse = HostResponse & { [TRACKED]?: TrackedRequest[] };

/** Records the host's HTTP requests for one `RollcallModule`. */
export class RequestTracker {
  private nextErasure: Erasures = {};

  constructor(
    private readonly options: TrackOptions,
    private readonly track: Recorder['track'],
    private readonly report: (error: RecordError) => void,
  ) {}

  /** Records the events of a request in each module that tracks it. */
  static recordEvents(response: TrackedResponse, events: readonly string[]): void {
    for (const { tracker, request, userId: earlyId, erasuresSince } of response[TRACKED] ?? []) {
      // A handler that signs up or signs in has a user only by now.
      const userId = earlyId ?? tracker.userOf(request);
      if (userId === undefined || isAmong(erasuresSince, userId)) continue;
      tracker.track(userId);
      for (const event of events) tracker.track(userId, event);
    }
  }

  recordRequest(request: unknown, response: TrackedResponse): void {
    const userId = this.userOf(request);
    if (userId !== undefined) this.track(userId);
    (response[TRACKED] ??= []).push({ tracker: this, request, userId, erasuresSince: this.nextErasure });
  }

  /** Keeps the requests that are under way, such as the one that erases them, from recording these users again. */
  noteErasure(isErased: Erasures['isErased']): void {
    const next = {};
    Object.assign(this.nextErasure, { isErased, next });
    this.nextErasure = next;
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

function isAmong(erasures: Erasures, userId: UserId | bigint): boolean {
  for (let link: Erasures | undefined = erasures; link; link = link.next) {
    if (link.isErased?.(userId)) return true;
  }
  return false;
}
