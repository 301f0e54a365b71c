import { Injectable } from '@nestjs/common';
import { LIMITS } from '../config/limits';
import { parseEventName } from '../config/names';
import { grouped, InputError, quoted, TooLargeError } from '../errors';
import { readTraitValue } from '../import/rows/cells';
import { isFields } from '../import/tables/table';
import { type Change, type RefusedChange, TraitQuota } from '../import/writing/trait-quota';
import { sumOf } from '../lists';
import { checkInput } from '../operations/input-checker';
import { Operation } from '../operations/operation.decorator';
import { refusalOf } from '../operations/refusal';
import { Recorder, TraitCatalog } from '../store';
import { forEachInTurns } from '../turns';
import { UserIds } from '../users/user-ids';
import { Identity, IdentityBatch, type IdentityReceipt, type TraitRefusal } from './identity.dto';
import { entriesOfTraits } from './trait.dto';

type Place = Pick<TraitRefusal, 'index' | 'trait'>;
type Refused = Place & Pick<RefusedChange, 'error'>;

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
    const read: (Change | Refused)[] = [];
    await forEachInTurns(users.entries(), signal, ([index, user]) => read.push(...this.read(user, index)));
    const quota = new TraitQuota(this.catalog, this.recorder, signal);
    const unstored = await quota.recordChanges(read.filter((one) => 'value' in one));
    const errors = [...read.filter((one) => 'error' in one), ...unstored].map(({ index, trait, error }) => {
      const { statusCode: status, message } = refusalOf(error);
      return { index, trait, status, message };
    });
    return { received: users.length, errors: errors.sort((a, b) => a.index - b.index) };
  }

  private read(user: unknown, index: number): (Change | Refused)[] {
    return unlessRefused({ index }, () => {
      if (!isFields(user)) throw new InputError(`Each of users must be an object, not ${quoted(user)}`);
      const { userId, traits } = checkInput([Identity], user) as unknown as Identity;
      const id = this.userIds.parse(userId, 'userId');
      return entriesOfTraits(traits).flatMap(([trait, given]) =>
        unlessRefused({ index, trait }, () => {
          parseEventName(trait, 'Each name in traits');
          return [{ index, id, trait, value: readTraitValue(given, `traits.${trait}`, 'json') }];
        }),
      );
    });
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

function unlessRefused<Result>(place: Place, read: () => Result[]): (Result | Refused)[] {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [{ ...place, error }];
  }
}
