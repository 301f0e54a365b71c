import type { JSX } from 'preact';
import { Link } from '../address/link';
import { BASE_URL, storedKey } from '../service/api';
import { useService } from '../service/service-context';

/** The settings that the first data fixes, for as long as they can still be chosen. */
export function FirstChoices(): JSX.Element | null {
  const { userIds, timeZone, events, traits } = useService();
  if (events.length + traits.length > 0) return null;
  const ownZone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <div class="note first-choices">
      <p>
        Choose two things first, since the first data fixes them for this store. To change one, restart
        Rollcall with its setting.
      </p>
      <ul>
        <li>
          {userIds === 'string' ? (
            <>
              <strong>Ids are any text.</strong> Whole numbers take less memory with{' '}
              <code>USER_IDS=integer</code>.
            </>
          ) : (
            <>
              <strong>Ids are whole numbers.</strong> E-mail addresses, UUIDs and other text need{' '}
              <code>USER_IDS=string</code>.
            </>
          )}
        </li>
        <li>
          <strong>Days are in {timeZone}.</strong> Another zone needs{' '}
          {ownZone === timeZone ? (
            <code>TIME_ZONE</code>
          ) : (
            <>
              <code>TIME_ZONE</code>, such as this browser’s: <code>TIME_ZONE={ownZone}</code>
            </>
          )}
          .
        </li>
      </ul>
    </div>
  );
}

/** What every view shows until something is recorded. */
export function Welcome(): JSX.Element {
  const { userIds, idBase } = useService();
  const login = [
    `curl ${BASE_URL}v1/logins`,
    ...(storedKey() ? ['-H "Authorization: Bearer $WRITE_KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d '${JSON.stringify({ userId: userIds === 'string' ? 'ada' : idBase + 42 })}'`,
  ];
  return (
    <section class="panel welcome">
      <h1>Record your first login</h1>
      <FirstChoices />
      <p class="note">
        Nobody has been recorded yet. Send this{storedKey() && ', with a write or admin key in WRITE_KEY'},
        and the dashboard appears by itself.
      </p>
      <pre tabIndex={0}>{login.join(' \\\n  ')}</pre>
      <p class="note">
        Have history in a file? <Link to={{ view: 'data' }}>Upload it</Link>. To look around with made-up
        users, run this in the folder of Rollcall itself. It takes a free port, and prints its address.
      </p>
      <pre tabIndex={0}>PORT=0 node dist/main.js demo</pre>
    </section>
  );
}
