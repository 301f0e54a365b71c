import type { JSX } from 'preact';
import { useAddress } from '../../address/address';
import { Link } from '../../address/link';
import { usePassingFocus } from '../../controls/focus';
import { UserList } from '../../lists/user-list';
import { Heading } from '../../parts/heading';
import { Alert, NotAsked } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { SegmentEditor } from '../../segments/editors/group.editor';
import { IsNightly } from '../../segments/editors/leaf-editors';
import { endingYesterday } from '../../segments/nightly';
import { segmentObjection } from '../../segments/segment-objections';
import { type Leaf, nodeOf } from '../../segments/segment-tree';
import { usualEvent, useService } from '../../service/service-context';
import { startOfDaysUpTo } from '../../text/days';
import { useDraft } from './draft.hook';
import { SaveForm } from './save-form';
import { useSave } from './save.hook';
import { SavedList } from './saved-list';

export function SegmentsView(): JSX.Element {
  const [address, service] = [useAddress(), useService()];
  const { event = usualEvent(service), to, from = startOfDaysUpTo(to, 30, service.today) } = address;
  const fresh = { event, from, to };
  const draft = useDraft(fresh);
  const save = useSave(draft);
  const { segment, fields, opened, saved } = draft;
  const isValid = !segmentObjection(nodeOf(segment), service);
  const passFocus = usePassingFocus();
  const startAnew = (address.segment ?? opened) && (
    <Link class="button quiet" to={{ segment: undefined, saved: undefined }} anchorRef={passFocus}>
      New segment
    </Link>
  );
  // A rename takes the old name away before it is done.
  const isGone = opened !== undefined && !saved && !save.isBusy;
  const goneNote = `No segment is saved as “${opened}”. It may have been deleted or renamed.`;
  if (isGone && !address.segment) {
    return (
      <>
        <Heading title="Segments" />
        <Alert message={goneNote}>{startAnew}</Alert>
        <SavedList />
      </>
    );
  }
  return (
    <>
      <Heading title="Segments" />
      {isGone && (
        <p class="warning" role="status">
          {goneNote} The definition below is the one in this page’s address.
        </p>
      )}
      <Panel
        title={saved ? `Definition of “${saved.name}”` : 'Definition'}
        note="“Not” is taken against everybody who has a record or a trait."
        actions={startAnew}
      >
        <IsNightly.Provider value={fields.rollup}>
          <SegmentEditor
            value={segment}
            fresh={fields.rollup ? (endingYesterday(fresh) as Leaf) : fresh}
            onChange={draft.edit}
          />
        </IsNightly.Provider>
        <SaveForm draft={draft} save={save} />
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
