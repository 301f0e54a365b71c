import type { JSX } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { useReading } from '../address/address';
import { Link } from '../address/link';
import { ListDialog } from '../lists/list-dialog';
import { Alert, Failed, Loading } from '../parts/notices';
import { lock } from '../service/api';
import { ServiceContext, useService } from '../service/service-context';
import { useWatch } from '../service/watch.hook';
import { useStore } from '../store';
import { counted, formatDay } from '../text/format';
import { ImportNotice } from '../views/data/upload-panel';
import { KeyPrompt } from './key-prompt';
import { TopBar } from './top-bar';
import { VIEWS } from './views';
import { Welcome } from './welcome';

export function App(): JSX.Element {
  const reason = useStore(lock);
  return (
    <>
      <TopBar isLocked={reason !== undefined} />
      <main>{reason ? <KeyPrompt reason={reason} /> : <Connected />}</main>
    </>
  );
}

function Connected(): JSX.Element {
  const [{ service, failure }, { address }] = [useWatch(), useReading()];
  if (!service) return failure ? <Failed failure={failure} /> : <Loading />;
  const { nextDrop } = service;
  const dropNote =
    nextDrop &&
    `KEEP_DAYS will drop ${counted(nextDrop.days, 'day')} for good at the start of ${formatDay(nextDrop.on)}: ` +
      `all before ${formatDay(nextDrop.firstKeptDay)}. `;
  // One day goes every night, which is no news.
  const isUnusual = (nextDrop?.days ?? 0) > 1;
  return (
    <ServiceContext.Provider value={service}>
      {failure && (
        <p class="outage" role="alert">
          {failure.message} What is shown may be out of date. This page keeps trying, and recovers by itself.
        </p>
      )}
      {isUnusual && (
        <p class="warning" role="status">
          {dropNote}
        </p>
      )}
      {address.view !== 'data' && <ImportNotice />}
      <Guarded key={address.view} />
      <footer>
        Days are in {service.timeZone}, where today is {formatDay(service.today, 'weekday')}.{' '}
        {service.firstKeptDay && `Days before ${formatDay(service.firstKeptDay)} are no longer kept. `}
        {!isUnusual && dropNote}
        Rollcall&nbsp;{service.version}
      </footer>
    </ServiceContext.Provider>
  );
}

/** A view that throws leaves a message in its place, and the other views still work. */
function Guarded(): JSX.Element {
  const [error] = useErrorBoundary() as [Error | undefined, unknown];
  if (!error) return <CurrentView />;
  return (
    <Alert message={`This view could not be drawn: ${error.message}`}>
      <a class="button" href="./">
        Start over
      </a>
    </Alert>
  );
}

function CurrentView(): JSX.Element {
  const [{ address, mistake }, { events, traits }] = [useReading(), useService()];
  const { view = 'overview', list, title } = address;
  if (mistake) {
    return (
      <Alert message={mistake}>
        <Link class="button" to={{}}>
          Go on without it
        </Link>
      </Alert>
    );
  }
  const hasSubject =
    events.length > 0 || view === 'data' || (traits.length > 0 && ['segments', 'user'].includes(view));
  const View = hasSubject ? VIEWS[view] : Welcome;
  return (
    <>
      <View />
      {list && <ListDialog source={list} title={title} />}
    </>
  );
}
