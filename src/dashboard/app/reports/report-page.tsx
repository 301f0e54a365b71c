import type { ComponentChildren, JSX } from 'preact';
import { navigate } from '../address/address';
import type { Address } from '../address/parameters';
import { Toggle } from '../controls/choices';
import { Complaint } from '../controls/fields';
import { type Objection, rangeObjection } from '../controls/objections';
import { EventPicker, Picker } from '../controls/picker';
import { LAST_DAYS, RangePicker } from '../controls/range-picker';
import { Heading } from '../parts/heading';
import { NotAsked } from '../parts/notices';
import { WhereEditor } from '../segments/editors/where.editor';
import { segmentObjection } from '../segments/segment-objections';
import { nodeOf } from '../segments/segment-tree';
import { Screen } from '../service/answer.hook';
import { useService } from '../service/service-context';
import { startOfLast } from '../text/days';
import { capitalized } from '../text/format';
import { PERIODS } from '../text/periods';
import { BreakdownPicker, OverlapNote } from './breakdown';
import { FilterButton, FilterPanel } from './filter';
import { PinButton } from './pin-button';
import type { Scope } from './scope';

interface Props {
  title: string;
  scope: Scope;
  /** The report's own parameters, with their defaults filled in. With the scope's, they are what a pin keeps. */
  setup?: Address;
  /** The report's own controls, and what is wrong with them. */
  options?: ComponentChildren;
  objection?: Objection;
  /** Stands beside the title. */
  aside?: ComponentChildren;
  /** The report. It is left out, and so asks nothing, while any field is marked. */
  children: ComponentChildren;
}

/** The controls that all reports share, around one of them. */
export function ReportPage({ title, scope, setup, options, objection, aside, children }: Props): JSX.Element {
  const [service, { query, event, division, rules, without }] = [useService(), scope];
  const badRange = rangeObjection(query, rules);
  const badFilter = query.filter && segmentObjection(nodeOf(query.filter), service);
  const isValid = !(badRange ?? badFilter ?? objection);
  const report = { ...scope.setup, ...setup };
  return (
    <>
      <Heading title={title}>
        <div class="actions">
          {aside}
          <PinButton title={title} report={report} isValid={isValid} />
        </div>
      </Heading>
      <div class="filters">
        {!without.includes('unit') && <UnitPicker unit={query.unit} />}
        {!without.includes('event') && (
          <span class="term">
            Event <EventPicker label="Event" value={event} onChange={(name) => navigate({ event: name })} />
          </span>
        )}
        {!without.includes('where') && (
          <WhereEditor
            leaf={{ where: query.where }}
            lead={without.includes('event') ? 'Entering with' : 'with'}
            onChange={({ where }) => navigate({ where })}
          />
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
        <FilterButton event={event} />
        {!without.includes('by') && <BreakdownPicker scope={scope} />}
        <Complaint objection={badRange} />
      </div>
      <FilterPanel event={event} unit={query.unit} />
      {options && (
        <div class="sentence">
          {options}
          <Complaint objection={objection} />
        </div>
      )}
      {isValid && <OverlapNote {...query} />}
      <Screen.Provider value={report}>{isValid ? children : <NotAsked />}</Screen.Provider>
    </>
  );
}

/** Any trait can stand for accounts. */
function UnitPicker({ unit }: { unit?: string }): JSX.Element | null {
  const { traits } = useService();
  if (traits.length === 0 && unit === undefined) return null;
  return (
    <span class="term">
      Count
      <Picker
        label="Count"
        value={unit ?? ''}
        options={[['', 'Users'], ...traits.map((name) => [name, `Accounts: ${name}`] as const)]}
        onChange={(name) => navigate({ unit: name || undefined })}
      />
    </span>
  );
}

function ReportRange({ scope, objection }: { scope: Scope; objection?: Objection }): JSX.Element {
  const { setup, division, rules, usualPeriods, defaultFrom, isDefaultCut } = scope;
  const [{ from, to }, { period }] = [setup, division];
  // By week or month, the default range is a preset with no days.
  const usual = {
    text: `Last ${usualPeriods} ${period}s`,
    from: period === 'day' ? startOfLast(usualPeriods) : undefined,
  };
  const isOwn = !isDefaultCut && !LAST_DAYS.some(({ text }) => text === usual.text);
  return (
    <RangePicker
      range={{ from: from ?? (isDefaultCut || to ? undefined : usual.from), to }}
      presets={isOwn ? [usual, ...LAST_DAYS] : LAST_DAYS}
      rules={rules}
      defaultFrom={defaultFrom}
      objection={objection}
      onChange={navigate}
    />
  );
}
