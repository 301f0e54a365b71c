import type { JSX } from 'preact';
import { Link } from '../address/link';
import { useAnswer, useLastAnswer } from '../service/answer.hook';
import { api, heartbeat } from '../service/api';
import { useService } from '../service/service-context';
import { useStore } from '../store';
import { formatCount } from '../text/format';

const MINUTES = 5;

/** Everybody who is there now, whatever the report's event and filter. It keeps itself up to date. */
export function OnlineNow(): JSX.Element | null {
  return useService().recentHours === null ? null : <OnlineCount />;
}

function OnlineCount(): JSX.Element | null {
  const answer = useAnswer(useStore(heartbeat), (_, options) =>
    api.countOnline({ minutes: MINUTES }, options),
  );
  const { reply, failure } = useLastAnswer(answer);
  if (failure) {
    return (
      <span class="note" title={failure.message}>
        Who is online is not known now
      </span>
    );
  }
  if (!reply) return null;
  const title = `Online in the last ${MINUTES} minutes`;
  return (
    <Link class="online" to={{ list: { online: MINUTES }, listUnit: undefined, title }} title={title}>
      <span class="state good" />
      <strong>{formatCount(reply.count)}</strong> online now
    </Link>
  );
}
