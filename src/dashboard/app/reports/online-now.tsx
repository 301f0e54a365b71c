import type { JSX } from 'preact';
import { Link } from '../address/link';
import { useAnswer, useLastAnswer } from '../service/answer.hook';
import { api, heartbeat } from '../service/api';
import { explain } from '../service/failure';
import { useService } from '../service/service-context';
import { useStore } from '../store';
import { formatCount } from '../text/format';

const MINUTES = 5;

/** Everybody who is there now, whatever the report's event and filter. It keeps itself up to date. */
export function OnlineNow(): JSX.Element | null {
  return useService().recentHours === null ? null : <OnlineCount />;
}

function OnlineCount(): JSX.Element | null {
  // It is asked at every heartbeat anyway, so its failure must not have the whole page asked again.
  const answer = useAnswer(useStore(heartbeat), (_, options) =>
    api.countOnline({ minutes: MINUTES }, options).catch(explain),
  );
  const { reply } = useLastAnswer(answer);
  if (!reply) return null;
  if ('message' in reply) {
    return (
      <span class="note" title={reply.message}>
        Who is online is not known now
      </span>
    );
  }
  const title = `Online in the last ${MINUTES} minutes`;
  return (
    <Link class="online" to={{ list: { online: MINUTES }, listUnit: undefined, title }} title={title}>
      <span class="state good" />
      <strong>{formatCount(reply.count)}</strong> online now
    </Link>
  );
}
