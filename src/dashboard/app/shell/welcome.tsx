import type { JSX } from 'preact';
import { Link } from '../address/link';
import { BASE_URL, storedKey } from '../service/api';
import { useService } from '../service/service-context';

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
