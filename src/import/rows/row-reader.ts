import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { isSameZone, Zone } from '../../calendar/zone';
import { checkZoneName } from '../../config/names';
import { Settings } from '../../config/settings';
import { Inventory, Recorder, type Visit } from '../../store';
import { UserIds } from '../../users/user-ids';
import type { ImportQuery } from '../import.dto';
import { type Column, userColumn } from '../tables/columns';
import type { Table } from '../tables/table';
import { EventReader, type EventRules, IdReader, type IdRules, isEmpty } from './cells';
import { TimeReader, type TimeRules } from './times';
import { type Vendor, vendorOf } from './vendors';

const USUAL_TIMES = [
  /^(date|day|at|time|timestamp|datetime)$/,
  /^(ts|(created|occurred)at|(event|login|activity)(at|date|time|timestamp))$/,
];
const USUAL_EVENTS = [/^event$/, /^event(name|type)$/];

export interface RowVisit extends Visit {
  /** Whether the id is a device's, for want of a user's. */
  isVisitor: boolean;
}

/** Why a good row is not recorded. */
export type Skip = 'no visit' | 'anonymous';

/** The columns of an import: the user, the time and the event; and for a known export, the kind and the visitor. */
export function visitColumns(query: ImportQuery, vendor?: Vendor): Column[] {
  const time = { role: 'time', parameter: 'timeColumn', given: query.timeColumn, usual: USUAL_TIMES };
  const event = { role: 'event', parameter: 'eventColumn', given: query.eventColumn, usual: USUAL_EVENTS };
  const columns = [
    { ...userColumn(query.userColumn), fallback: vendor?.user },
    { ...time, fallback: vendor?.time, valuePattern: /\d/ },
    { ...event, fallback: vendor?.event },
  ];
  if (!vendor) return columns;
  return [
    ...columns,
    { role: 'kind', parameter: '', fallback: vendor.kinds?.field },
    { role: 'visitor', parameter: '', fallback: vendor.visitor },
  ];
}

/** Reads the values of `visitColumns`, or refuses a row with an `InputError`. It stores nothing. */
export class RowReader {
  readonly vendor?: Vendor;
  private readonly ids: IdReader;
  private readonly times: TimeReader;
  private readonly events: EventReader;
  private readonly countsVisitors: boolean;

  constructor({ columns, format, sample }: Table, rules: RowRules, { userColumn, timeColumn }: ImportQuery) {
    const [user, time, event] = columns;
    this.vendor = vendorOf(sample);
    this.ids = new IdReader(user!, { ...rules, format });
    this.times = new TimeReader(time!, rules);
    this.events = new EventReader(event ?? 'event', { ...rules, format });
    // A device's id is text, and a caller who names columns gets only those.
    this.countsVisitors =
      this.vendor?.countsVisitors === true &&
      rules.settings.userIds === 'string' &&
      !userColumn &&
      !timeColumn;
  }

  read([user, time, event, kind, visitor]: unknown[]): RowVisit | Skip {
    const { vendor } = this;
    if (vendor && isIdle(vendor, event, kind)) return 'no visit';
    const isVisitor = vendor?.visitor !== undefined && isEmpty(user);
    if (isVisitor && (!this.countsVisitors || isEmpty(visitor))) return 'anonymous';
    const id = this.ids.read(isVisitor ? visitor : user);
    // The event comes last, so that a bad row uses up none of the limit on events.
    return { id, day: this.times.read(time).day, event: this.events.read(event), isVisitor };
  }
}

function isIdle({ kinds, idleEvents }: Vendor, event: unknown, kind: unknown): boolean {
  if (typeof kind === 'string' && kinds?.isVisit[kind] === false) return true;
  return idleEvents?.includes(event as string) ?? false;
}

export type RowRules = Omit<TimeRules & IdRules & EventRules, 'format'> & { now: number };

/** Gathers what is needed to judge ids, times and events without asking Redis for each. */
@Injectable()
export class RowRulesReader {
  constructor(
    private readonly inventory: Inventory,
    private readonly recorder: Recorder,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  async read({ event, dateOrder, timeZone }: ImportQuery): Promise<RowRules> {
    const { settings, userIds, calendar } = this;
    if (timeZone !== undefined) checkZoneName(timeZone);
    const now = calendar.now();
    return {
      dateOrder,
      settings,
      userIds,
      now,
      today: calendar.zone.dayAt(now),
      zone: calendar.zone,
      fileZone: timeZone && !isSameZone(timeZone, settings.timeZone) ? new Zone(timeZone) : undefined,
      defaultEvent: event ?? settings.defaultEvent,
      registered: await this.inventory.registeredEvents(),
      checkKey: (name) => this.recorder.checkName(name),
    };
  }
}
