import type { JSX } from 'preact';
import { BASE_URL, storedKey } from '../data/api';
import { useService } from '../data/service.context';

export function FirstLogin(): JSX.Element {
  const { userIds, idBase } = useService();
  const command = [
    `curl ${BASE_URL}v1/logins`,
    ...(storedKey() ? ['-H "Authorization: Bearer $WRITE_KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d '${JSON.stringify({ userId: userIds === 'string' ? 'ada' : idBase + 42 })}'`,
  ];
  return (
    <section class="panel welcome">
      <h1>Record your first login</h1>
      <p class="note">Nobody has been recorded yet. Send this, and the dashboard appears by itself.</p>
      <pre tabIndex={0}>{command.join(' \\\n  ')}</pre>
      <p class="note">
        Have history in a file? Run <code>rollcall import logins.csv</code>. To look around with made-up
        users, run <code>rollcall demo</code>.
      </p>
    </section>
  );
}
