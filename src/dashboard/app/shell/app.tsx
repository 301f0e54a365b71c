import type { JSX } from 'preact';
import { useErrorBoundary, useLayoutEffect } from 'preact/hooks';
import { choiceOf, useAddress } from '../data/address';
import { keyRefusal } from '../data/api';
import { formatDay } from '../data/format';
import { ServiceContext, useService, useServiceWatch } from '../data/service.context';
import { useStore } from '../data/store';
import { ListDialog } from '../lists/list.dialog';
import { Failure, Loading } from '../parts/answered';
import { FirstLogin } from './first-login';
import { KeyPrompt } from './key.prompt';
import { TopBar } from './top.bar';
import { VIEW_NAMES, VIEWS } from './views';

export function App(): JSX.Element {
  const refusal = useStore(keyRefusal);
  return (
    <>
      <TopBar isLocked={refusal !== undefined} />
      <main>{refusal ? <KeyPrompt refusal={refusal} /> : <Connected />}</main>
    </>
  );
}

function Connected(): JSX.Element {
  const { service, failure } = useServiceWatch();
  if (!service) return failure === undefined ? <Loading /> : <Failure message={failure} />;
  return (
    <ServiceContext.Provider value={service}>
      <Guarded />
      <footer>
        Days are in {service.timeZone}, where today is {formatDay(service.today, 'weekday')}. Rollcall&nbsp;
        {service.version}
      </footer>
    </ServiceContext.Provider>
  );
}

/** A view throws when its address makes no sense. Its failure lasts until the address changes. */
function Guarded(): JSX.Element {
  const address = useAddress();
  const [error, reset] = useErrorBoundary() as [Error | undefined, () => void];
  useLayoutEffect(() => error && reset, [address, error]);
  if (!error) return <CurrentView />;
  const startOver = (
    <a class="button" href="./">
      Start over
    </a>
  );
  return <Failure message={error.message} action={startOver} />;
}

function CurrentView(): JSX.Element {
  const address = useAddress();
  const View = VIEWS[choiceOf(address, 'view', VIEW_NAMES) ?? 'overview'];
  if (useService().events.length === 0) return <FirstLogin />;
  return (
    <>
      <View />
      {address.list && <ListDialog list={address.list} title={address.title} />}
    </>
  );
}
