import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { isSameZone, Zone } from '../../calendar/zone';
import { Settings } from '../../config/settings';
import { isZoneName, ZONE_NAME_RULE } from '../../config/zone-name';
import { InputError, quoted } from '../../errors';
import { Keys } from '../../layout/keys';
import { Catalog } from '../../store/catalog/catalog';
import { UserIds } from '../../users/user-ids';
import type { EventRules } from '../cells/event.reader';
import type { IdRules } from '../cells/id.reader';
import type { ImportQuery } from '../import.dto';
import type { TimeRules } from './times';

export type RowRules = Omit<TimeRules & IdRules & EventRules, 'format'>;

/** Gathers what is needed to judge ids, times and events without asking Redis for each. */
@Injectable()
export class RowRulesReader {
  constructor(
    private readonly catalog: Catalog,
    private readonly keys: Keys,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  async read({ event, dateOrder, timeZone }: ImportQuery): Promise<RowRules> {
    const { settings, userIds, calendar } = this;
    if (timeZone !== undefined && !isZoneName(timeZone)) {
      throw new InputError(`timeZone must be ${ZONE_NAME_RULE}, not ${quoted(timeZone)}`);
    }
    return {
      dateOrder,
      settings,
      userIds,
      today: calendar.today(),
      zone: calendar.zone,
      fileZone: timeZone && !isSameZone(timeZone, settings.timeZone) ? new Zone(timeZone) : undefined,
      defaultEvent: event ?? settings.defaultEvent,
      admitted: await this.catalog.admitted(),
      checkKey: (name) => void this.keys.dayNames.nameOf(name, calendar.today()),
    };
  }
}
