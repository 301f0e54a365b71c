import { Injectable } from '@nestjs/common';
import { LIMITS } from '../config/limits';
import { parseEventName } from '../config/names';
import { ConflictError, grouped, InputError, quoted, TooLargeError } from '../errors';
import { isFields } from '../import/tables/table';
import { TraitQuota } from '../import/writing/trait-quota';
import { chunksOf, groupBy, sumOf } from '../lists';
import { checkInput } from '../operations/input-checker';
import { Operation } from '../operations/operation.decorator';
import { refusalOf } from '../operations/refusal';
import { parseTraitValue, Recorder, TraitCatalog } from '../store';
import { forEachInTurns } from '../turns';
import { type UserId, UserIds } from '../users/user-ids';
import { Identity, IdentityBatch, type IdentityReceipt, type TraitRefusal } from './identity.dto';
import { entriesOfTraits } from './trait.dto';

/** One value of one user. */
interface Change {
  index: number;
  id: UserId;
  trait: string;
  value: string | null;
}

/** The changes of one trait. */
type Column = [name: string, changes: Change[]];

/** Gives many users each their own traits. What it refuses keeps nothing else from being stored. */
@Injectable()
export class IdentityService {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly recorder: Recorder,
    private readonly userIds: UserIds,
  ) {}

  @Operation(IdentityBatch)
  async identifyUsers({ users }: IdentityBatch, signal?: AbortSignal): Promise<IdentityReceipt> {
    checkSize(users);
    const read: (Change | TraitRefusal)[] = [];
    await forEachInTurns(users.entries(), signal, ([index, user]) => read.push(...this.read(user, index)));
    const errors = read.filter((one) => 'message' in one);
    const changes = read.filter((one) => 'value' in one);
    const columns = [...groupBy(changes, ({ trait }) => trait)];
    for (const some of chunksOf(columns, LIMITS.traits)) errors.push(...(await this.record(some, signal)));
    return { received: users.length, errors: errors.sort((a, b) => a.index - b.index) };
  }

  private read(user: unknown, index: number): (Change | TraitRefusal)[] {
    return unlessRefused({ index }, () => {
      if (!isFields(user)) throw new InputError(`Each of users must be an object, not ${quoted(user)}`);
      const { userId, traits } = checkInput([Identity], user) as unknown as Identity;
      const id = this.userIds.parse(userId, 'userId');
      return entriesOfTraits(traits).flatMap(([trait, given]) =>
        unlessRefused({ index, trait }, () => {
          parseEventName(trait, 'Each name in traits');
          return [{ index, id, trait, value: parseTraitValue(given, `traits.${trait}`) }];
        }),
      );
    });
  }

  private async record(columns: Column[], signal?: AbortSignal): Promise<TraitRefusal[]> {
    const assignments = columns.map(([name, changes]) => ({
      name,
      ids: changes.map(({ id }) => id),
      values: changes.map(({ value }) => value),
    }));
    try {
      const excesses = await new TraitQuota(this.catalog, this.recorder, signal).record(assignments);
      const changesOf = new Map(columns);
      return excesses.flatMap(({ name, values, reason }) => {
        const refused = changesOf.get(name)!.filter(({ value }) => values.has(value));
        return refusalsOf(refused, new InputError(reason));
      });
    } catch (error) {
      if (!(error instanceof ConflictError)) throw error;
      if (columns.length === 1) return refusalsOf(columns[0]![1], error);
      // One trait that Redis has damaged must not stop the others.
      const errors: TraitRefusal[] = [];
      for (const column of columns) errors.push(...(await this.record([column], signal)));
      return errors;
    }
  }
}

function checkSize(users: readonly unknown[]): void {
  const check = (count: number, limit: number, what: string): void => {
    if (count <= limit) return;
    throw new TooLargeError(
      `users holds ${grouped(count)} ${what}; the limit is ${grouped(limit)} a request`,
    );
  };
  check(users.length, LIMITS.identifiedUsers, 'users');
  const sizes = users.map((user) =>
    isFields(user) && isFields(user.traits) ? Object.keys(user.traits).length : 0,
  );
  check(sumOf(sizes), LIMITS.identifiedValues, 'values');
}

function unlessRefused<Result>(
  place: Pick<TraitRefusal, 'index' | 'trait'>,
  read: () => Result[],
): (Result | TraitRefusal)[] {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return refusalsOf([place], error);
  }
}

function refusalsOf(
  places: Pick<TraitRefusal, 'index' | 'trait'>[],
  error: InputError | ConflictError,
): TraitRefusal[] {
  const { statusCode: status, message } = refusalOf(error);
  return places.map(({ index, trait }) => ({ index, trait, status, message }));
}
