import type { ComponentChildren, JSX } from 'preact';
import { navigate, useAddress } from '../address/address';
import { Toggle } from '../controls/choices';
import { Complaint } from '../controls/fields';
import { type Objection, rangeObjection } from '../controls/objections';
import { EventPicker } from '../controls/picker';
import { LAST_DAYS, RangePicker } from '../controls/range-picker';
import { Heading } from '../parts/heading';
import { NotAsked } from '../parts/notices';
import { segmentObjection } from '../segments/segment-objections';
import { nodeOf } from '../segments/segment-tree';
import { useService } from '../service/service-context';
import { startOfLast } from '../text/days';
import { capitalized } from '../text/format';
import { PERIODS } from '../text/periods';
import { FilterControls, FilterPanel } from './filter';
import { DEFAULT_PERIODS, type Scope } from './scope.hook';

interface Props {
  title: string;
  scope: Scope;
  /** A control that the report has no use for. */
  without?: ('event' | 'period')[];
  /** The report's own controls, and what is wrong with them. */
  options?: ComponentChildren;
  objection?: Objection;
  /** The report. It is left out, and so asks nothing, while any field is marked. */
  children: ComponentChildren;
}

/** The controls that all reports share, around one of them. */
export function ReportPage({ title, scope, without = [], options, objection, children }: Props): JSX.Element {
  const [service, { query, event, division, rules }] = [useService(), scope];
  const badRange = rangeObjection(query, rules);
  const badFilter = query.filter && segmentObjection(nodeOf(query.filter), service);
  return (
    <>
      <Heading title={title}>
        <div class="filters">
          {!without.includes('event') && (
            <span class="term">
              Event <EventPicker label="Event" value={event} onChange={(name) => navigate({ event: name })} />
            </span>
          )}
          <ReportRange scope={scope} objection={badRange} />
          {!without.includes('period') && (
            <Toggle
              label="Period"
              value={division.period}
              options={PERIODS.map((period) => [period, capitalized(period)])}
              onChange={(period) => navigate({ period })}
            />
          )}
          <FilterControls event={event} />
        </div>
        <Complaint objection={badRange} />
      </Heading>
      <FilterPanel event={event} />
      {options && (
        <div class="sentence">
          {options}
          <Complaint objection={objection} />
        </div>
      )}
      {(badRange ?? badFilter ?? objection) ? <NotAsked /> : children}
    </>
  );
}

function ReportRange({ scope, objection }: { scope: Scope; objection?: Objection }): JSX.Element {
  const { from, to } = useAddress();
  const { division, rules, defaultFrom, isDefaultCut } = scope;
  const { period } = division;
  // By day, the default range is one of the usual presets. By week or month, it is a preset with no days.
  const ownPreset =
    period === 'day' || isDefaultCut ? [] : [{ text: `Last ${DEFAULT_PERIODS[period]} ${period}s` }];
  const isLastDays = period === 'day' && !isDefaultCut && to === undefined;
  return (
    <RangePicker
      range={{ from: from ?? (isLastDays ? startOfLast(DEFAULT_PERIODS.day) : undefined), to }}
      presets={[...ownPreset, ...LAST_DAYS]}
      rules={rules}
      defaultFrom={defaultFrom}
      objection={objection}
      onChange={navigate}
    />
  );
}
