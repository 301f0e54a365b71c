import type { JSX } from 'preact';
import { navigate, useAddress } from '../../address/address';
import { Complaint } from '../../controls/fields';
import { rangeObjection } from '../../controls/objections';
import { EventPicker } from '../../controls/picker';
import { LAST_DAYS, RangePicker } from '../../controls/range-picker';
import { NotAsked } from '../../parts/notices';
import { usualEvent, useService } from '../../service/service-context';
import { readRange, startOfDaysUpTo } from '../../text/days';
import { EventHistory } from './event-history';

/** A segment can name a hundred events, and each calendar is a question of its own. */
const MAX_CALENDARS = 10;

/** It has its own event and range, so opening a user from a list leaves those of the reports alone. */
export function Histories({ id }: { id: string }): JSX.Element {
  const [address, service] = [useAddress(), useService()];
  const { today, firstKeptDay } = service;
  const { userEvents: events = [address.event ?? usualEvent(service)], userFrom: given, userTo } = address;
  const to = userTo === 'today' ? undefined : userTo;
  const usualFrom = startOfDaysUpTo(to, 365, today);
  const isUsualKept = readRange({ from: usualFrom }, today).from >= (firstKeptDay ?? '');
  const range = { from: given ?? (isUsualKept ? usualFrom : firstKeptDay!), to };
  const rules = { today, earliest: firstKeptDay };
  const objection = rangeObjection(range, rules);
  return (
    <>
      <div class="sentence">
        Days of
        {events.slice(0, MAX_CALENDARS).map((event, index) => (
          <EventPicker
            label="Event"
            value={event}
            onChange={(name) => navigate({ userEvents: events.with(index, name) })}
          />
        ))}
        <RangePicker
          range={range}
          presets={LAST_DAYS}
          rules={rules}
          objection={objection}
          onChange={(edited) => navigate({ userFrom: edited.from, userTo: edited.to ?? 'today' })}
        />
        <Complaint objection={objection} />
      </div>
      {objection ? (
        <NotAsked />
      ) : (
        events
          .slice(0, MAX_CALENDARS)
          .map((event) => <EventHistory id={id} event={event} span={readRange(range, today)} />)
      )}
    </>
  );
}
