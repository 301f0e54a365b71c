import type { CallOptions, Client, Recorder, RecordError } from '../client';
import type { RequestTracker } from './tracking/request.tracker';

type Removals = Pick<Client, 'eraseUsers' | 'removeRecord' | 'dropDays'>;
type Removal<Input> = (input: Input, options?: CallOptions) => Promise<undefined>;

/** The client's removals, kept in step with the recorder and the tracker. */
export function removalsOf(client: Client, recorder: Recorder, tracker?: RequestTracker): Removals {
  /** A visit that is still waiting would undo the removal. */
  function afterFlush<Input>(remove: Removal<Input>): Removal<Input> {
    return async (input, options) => {
      await recorder.flush().catch((error: unknown) => {
        throw (error as RecordError).cause ?? error;
      });
      return remove(input, options);
    };
  }

  /** A visit that follows a removal is no repeat. */
  function thenForget<Input>(remove: Removal<Input>): Removal<Input> {
    return (input, options) => remove(input, options).finally(recorder.forget);
  }

  const eraseUsers: Client['eraseUsers'] = async (input, options) => {
    await client.eraseUsers(input, options);
    tracker?.noteErasure(input.userIds);
  };

  return {
    eraseUsers: thenForget(afterFlush(eraseUsers)),
    removeRecord: thenForget(afterFlush(client.removeRecord)),
    // This is how a full Redis gets room, so it cannot wait for visits that need room.
    dropDays: thenForget(client.dropDays),
  };
}
