import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import { type Observable, tap } from 'rxjs';
import { RecordError, type UserId } from '../client';
import { messageOf } from '../errors';
import { RollcallRuntime } from './rollcall.runtime';
import { TRACKED_EVENT } from './track-event.decorator';

/** Records the host's HTTP requests. An interceptor, since those run after the guards that find the user. */
@Injectable()
export class TrackingInterceptor implements NestInterceptor {
  constructor(private readonly runtime: RollcallRuntime) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    if (!this.runtime.track || context.getType() !== 'http') return next.handle();
    const { track } = this.runtime.rollcall;
    const [request, response] = context.getArgs<[unknown, { statusCode: number }]>();
    const earlyId = this.userOf(request);
    if (earlyId !== undefined) track(earlyId);

    const event = eventOf(context.getHandler()) ?? eventOf(context.getClass());
    if (event === undefined) return next.handle();
    const succeeded = (): void => {
      // A handler that signs up or signs in has a user only by now.
      const userId = earlyId ?? this.userOf(request);
      if (userId === undefined) return;
      track(userId);
      if (response.statusCode < 400) track(userId, event);
    };
    return next.handle().pipe(tap(succeeded));
  }

  private userOf(request: unknown): UserId | bigint | undefined {
    try {
      return this.runtime.track!.userId(request) ?? undefined;
    } catch (cause) {
      this.runtime.report(
        new RecordError(`track.userId failed: ${messageOf(cause)}`, [], undefined, { cause }),
      );
      return undefined;
    }
  }
}

/** Not through `Reflector`: a host on another version of Nest provides another class of that name. */
function eventOf(target: object): string | undefined {
  return Reflect.getMetadata(TRACKED_EVENT, target) as string | undefined;
}
