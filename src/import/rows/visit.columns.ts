import type { ImportQuery } from '../import.dto';
import { type Column, userColumn } from '../tables/columns';
import type { Vendor } from './vendors';

const USUAL_TIMES = [
  /^(date|day|at|time|timestamp|datetime)$/,
  /^(ts|(created|occurred)at|(event|login|activity)(at|date|time|timestamp))$/,
];
const USUAL_EVENTS = [/^event$/, /^event(name|type)$/];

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
