import type { CallOptions, Client, IdentifyingRecorder, Input, WrittenTraits } from '../client';

type WriteId = 'setTraits' | 'identifyUsers' | 'recordMessages' | 'importTraits' | 'deleteTrait';
type Write = (input?: object, options?: CallOptions) => Promise<unknown>;

/** The calls that change traits, and which traits each may touch. Rollcall has not checked the input yet. */
export const TRAIT_WRITES: { [Id in WriteId]: (input: Partial<Input<Id>>) => WrittenTraits } = {
  setTraits: ({ userIds, traits }) => ({ userIds: listOf(userIds), names: Object.keys({ ...traits }) }),
  identifyUsers: ({ users }) => ({
    userIds: listOf(users).map(({ userId }) => userId),
    names: listOf(users).flatMap(({ traits }) => Object.keys({ ...traits })),
  }),
  // Only Rollcall knows which traits it takes from a message.
  recordMessages: ({ batch }) => ({
    userIds: listOf(batch).flatMap(({ type, userId }) => (type === 'identify' ? listOf(userId) : [])),
  }),
  // Only Rollcall reads the file, so it may hold any user.
  importTraits: ({ columns, trait }) => ({ names: [...listOf(columns), ...listOf(trait)] }),
  deleteTrait: ({ name }) => ({ names: listOf(name), isDeletion: true }),
};

/** The client's ways to change traits, made to take effect in order with the calls of `identify`. */
export function traitWritesOf(
  client: Client,
  recorder: IdentifyingRecorder,
  usualTimeoutMs?: number,
): Pick<Client, WriteId> {
  function inOrder(id: WriteId): Write {
    // The wait for earlier traits counts towards the call's time, which for a file has no limit.
    return async (input, { signal, timeoutMs = id === 'importTraits' ? 0 : usualTimeoutMs } = {}) =>
      recorder.writeTraits(
        TRAIT_WRITES[id]({ ...input }),
        (deadline) => (client[id] as Write)(input, { signal: deadline, timeoutMs: 0 }),
        { signal, timeoutMs },
      );
  }

  const ids = Object.keys(TRAIT_WRITES) as WriteId[];
  return Object.fromEntries(ids.map((id) => [id, inOrder(id)])) as Pick<Client, WriteId>;
}

function listOf<Item>(given: Item | Item[] | undefined): NonNullable<Item>[] {
  return (Array.isArray(given) ? given : [given]).filter((item) => item !== undefined && item !== null);
}
