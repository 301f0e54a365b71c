import type { JSX } from 'preact';
import { navigate, useAddress } from '../data/address';
import { useDaysScope } from '../data/scope.hook';
import { type Condition, groupOf, readSegment, segmentOf } from '../data/segment.tree';
import { UserList } from '../lists/user.list';
import { Heading } from '../parts/heading';
import { Panel } from '../parts/panel';
import { GroupEditor } from './group.editor';

export function SegmentsView(): JSX.Element {
  const { segment: text } = useAddress();
  const { event, from, to } = useDaysScope(30);
  const fresh: Condition = { isNegated: false, selection: { event, from, to } };
  const node = text === undefined ? fresh : readSegment(text);
  const segment = segmentOf(node);
  return (
    <>
      <Heading title="Segments" />
      <Panel title="Definition" note="“Did not” is taken against everybody who has a record, in any event.">
        <GroupEditor
          node={groupOf(node)}
          fresh={fresh}
          onChange={(edited) => navigate({ segment: JSON.stringify(segmentOf(edited)) })}
        />
        <details>
          <summary>As an API request</summary>
          <pre tabIndex={0}>{`POST /v1/segments/count\n\n${JSON.stringify({ segment }, null, 2)}`}</pre>
        </details>
      </Panel>
      <section class="panel" aria-label="Matching users">
        <UserList source={segment} />
      </section>
    </>
  );
}
