import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { formatDay } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { VERSION } from '../../config/version';
import { Catalog } from '../../store/catalog/catalog';

export interface Info extends Pick<Settings, 'timeZone' | 'userIds' | 'defaultEvent' | 'idBase'> {
  version: string;
  today: string;
}

@Injectable()
export class InfoService {
  constructor(
    private readonly catalog: Catalog,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  info(): Info {
    const { timeZone, userIds, defaultEvent, idBase } = this.settings;
    return {
      version: VERSION,
      today: formatDay(this.calendar.today()),
      timeZone,
      userIds,
      defaultEvent,
      idBase,
    };
  }

  async events(): Promise<{ events: { name: string; firstDay: string; lastDay: string }[] }> {
    const spans = [...(await this.catalog.spans())].sort(([a], [b]) => (a < b ? -1 : 1));
    return {
      events: spans.map(([name, { from, to }]) => ({
        name,
        firstDay: formatDay(from),
        lastDay: formatDay(to),
      })),
    };
  }
}
