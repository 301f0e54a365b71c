import type { JSX } from 'preact';
import { navigate, useAddress } from '../../address/address';
import { Link } from '../../address/link';
import { UserList } from '../../lists/user-list';
import { Heading } from '../../parts/heading';
import { NotAsked } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { SegmentEditor } from '../../segments/editors/group.editor';
import { segmentObjection } from '../../segments/segment-objections';
import { nodeOf } from '../../segments/segment-tree';
import { usualEvent, useService } from '../../service/service-context';
import { startOfDaysUpTo } from '../../text/days';
import { SaveForm } from './save-form';
import { SavedList } from './saved-list';

export function SegmentsView(): JSX.Element {
  const [address, service] = [useAddress(), useService()];
  const { event = usualEvent(service), to, from = startOfDaysUpTo(to, 30, service.today) } = address;
  const fresh = { event, from, to };
  const saved = service.savedSegments.find(({ name }) => name === address.saved);
  const segment = address.segment ?? saved?.segment ?? fresh;
  const isValid = !segmentObjection(nodeOf(segment), service);
  const startAnew = (address.segment ?? saved) && (
    <Link class="button quiet" to={{ segment: undefined, saved: undefined }}>
      New segment
    </Link>
  );
  return (
    <>
      <Heading title="Segments" />
      <Panel
        title={saved ? `Definition of “${saved.name}”` : 'Definition'}
        note="“Not” is taken against everybody who has a record or a trait."
        actions={startAnew}
      >
        <SegmentEditor
          key={address.saved}
          value={segment}
          fresh={fresh}
          onChange={(edited) => navigate({ segment: edited })}
        />
        <SaveForm key={saved?.name} segment={segment} saved={saved} isValid={isValid} />
        <details>
          <summary>As an API request</summary>
          <pre tabIndex={0}>{`POST /v1/segments/count\n\n${JSON.stringify({ segment }, null, 2)}`}</pre>
        </details>
      </Panel>
      <section class="panel" aria-label="Matching users">
        {isValid ? <UserList source={segment} /> : <NotAsked />}
      </section>
      <SavedList />
    </>
  );
}
