import type { Settings } from '../../config/settings';
import { InputError } from '../../errors';
import type { UserId, UserIds } from '../../users/user-ids';
import { checkDecoded, checkTextCell, integerIdOf, isEmpty } from '../rows/cells';
import type { ImportFormat } from '../tables/formats';

export interface IdRules {
  userIds: UserIds;
  settings: Settings;
  format: ImportFormat;
}

/** Reads the ids of one column, as programs and spreadsheets spell them. */
export class IdReader {
  constructor(
    private readonly field: string,
    private readonly rules: IdRules,
  ) {}

  read(value: unknown): UserId {
    const { field } = this;
    const { userIds, settings, format } = this.rules;
    if (isEmpty(value)) throw new InputError(`${field} is empty`);
    if (typeof value !== 'string') return userIds.parse(value, field);
    if (settings.userIds === 'integer') {
      return userIds.read(value) ?? userIds.parse(integerIdOf(value, field), field);
    }
    checkDecoded(value, field);
    if (format === 'csv') checkTextCell(value, field);
    return userIds.parse(value, field);
  }
}
