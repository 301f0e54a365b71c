import type { ComponentChildren, JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { Link } from '../../address/link';
import { type Address, NO_REPORT, readAddress } from '../../address/parameters';
import type { ViewName } from '../../address/tabs';
import { Sketch } from '../../charts/chart';
import { rangeObjection } from '../../controls/objections';
import { Answered } from '../../parts/answered';
import { Change } from '../../parts/card';
import { Alert } from '../../parts/notices';
import { narrowingWords } from '../../reports/audiences';
import type { Summarize, Summary } from '../../reports/summary';
import { useAnswer } from '../../service/answer.hook';
import { type Service, useService } from '../../service/service-context';
import { moves } from '../../text/days';
import { capitalized } from '../../text/format';
import { summarizeAccounts } from '../accounts/accounts-report';
import { summarizeExperiment } from '../experiment/experiment.view';
import { summarizeFunnel } from '../funnel/funnel.view';
import { summarizeHours } from '../hours/hours-report';
import { summarizeLeaderboard } from '../leaderboard/leaderboard.view';
import { summarizeLifecycle } from '../lifecycle/lifecycle.view';
import { summarizeActive } from '../overview/active-report';
import { summarizeRetention } from '../retention/retention.view';
import { summarizeSignals } from '../signals/signals.view';
import { summarizeStickiness } from '../stickiness/stickiness.view';
import { inTurn } from './turns';

const REPORTS: Partial<Record<ViewName, Summarize>> = {
  overview: summarizeActive,
  hours: summarizeHours,
  retention: summarizeRetention,
  signals: summarizeSignals,
  lifecycle: summarizeLifecycle,
  stickiness: summarizeStickiness,
  funnel: summarizeFunnel,
  experiment: summarizeExperiment,
  accounts: summarizeAccounts,
  leaderboard: summarizeLeaderboard,
};

/** A pin on the board. All of it leads to its view, which opens with nothing of the last report left over. */
export function Tile({
  name,
  query,
  children,
}: Schemas['Pin'] & { children: ComponentChildren }): JSX.Element {
  const service = useService();
  const { address, mistake } = readAddress(query);
  const { view = 'overview' } = address;
  const fault = mistake ?? badRangeOf(address, service);
  const [summarize, to] = [REPORTS[view], { ...NO_REPORT, ...address }];
  const about = [
    capitalized(view),
    ...narrowingWords(address),
    ...(moves(address.to) ? [] : ['fixed dates']),
  ];
  return (
    <li class="card tile" aria-label={name}>
      <h2>
        <Link to={to} dir="auto">
          {name}
        </Link>
      </h2>
      <p class="label">{about.join(' · ')}</p>
      {summarize && !fault ? (
        <Figures address={to} summarize={summarize} />
      ) : (
        <Alert message={fault ?? 'This view is no report, so it has no figure to show.'} />
      )}
      {children}
    </li>
  );
}

/** A pin's fixed days may since have been dropped. */
function badRangeOf({ from, to }: Address, { today, firstKeptDay }: Service): string | undefined {
  return rangeObjection({ from: from ?? to ?? today, to }, { today, earliest: firstKeptDay })?.text;
}

function Figures({ address, summarize }: { address: Address; summarize: Summarize }): JSX.Element {
  const service = useService();
  const answer = useAnswer(address, (_, options) => inTurn(() => summarize(address, service, options)));
  return <Answered answer={answer}>{(summary) => <Brief {...summary} to={address} />}</Answered>;
}

function Brief({ value, note, change, remark, plot, rows, to }: Summary & { to: Address }): JSX.Element {
  return (
    <>
      <div>
        <strong>{value}</strong>
        <p class="note">{note}</p>
        <p class="foot">
          <Change of={change} />
          {change && remark && ' · '}
          {remark ?? (!change && 'Nothing to compare')}
        </p>
      </div>
      {plot && plot.columns.length > 0 && <Sketch plot={plot} to={to} />}
      {rows && (
        <dl>
          {rows.map(([name, figure]) => (
            <div>
              <dt dir="auto">{name}</dt>
              <dd>{figure}</dd>
            </div>
          ))}
        </dl>
      )}
    </>
  );
}
