import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Schemas } from '../../../../client';
import { Heading } from '../../parts/heading';
import { Empty, Failed, Loading } from '../../parts/notices';
import { OnlineNow } from '../../reports/online-now';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { PinTools } from './pin-tools';
import { Tile } from './tile';

export function BoardView(): JSX.Element {
  const [changes, setChanges] = useState(0);
  const { reply, failure } = useAnswer({ changes }, (_, options) => api.listPins({}, options));
  const [isArranging, setIsArranging] = useState(false);

  // The pins outlast a refresh or a change, so that a name being typed and the focus do too.
  const [pins, setPins] = useState<Schemas['Pin'][]>();
  useLayoutEffect(() => reply && setPins(reply.pins), [reply]);
  const reload = (): void => setChanges((before) => before + 1);

  return (
    <>
      <Heading title="Board">
        <div class="actions">
          <OnlineNow />
          {(isArranging || Boolean(pins?.length)) && (
            <button onClick={() => setIsArranging(!isArranging)}>{isArranging ? 'Done' : 'Arrange'}</button>
          )}
        </div>
      </Heading>
      {failure ? <Failed failure={failure} /> : !pins && <Loading />}
      {pins?.length === 0 && (
        <Empty>
          Nothing is pinned yet. Set up any report and press “Pin to board”: everyone then sees it here.
        </Empty>
      )}
      <ul class="board" aria-label="Pins">
        {pins?.map((pin, position) => (
          <Tile key={pin.id} {...pin}>
            {isArranging && <PinTools pin={pin} position={position} pins={pins.length} reload={reload} />}
          </Tile>
        ))}
      </ul>
    </>
  );
}
