import { ConflictError, UnavailableError } from '../errors';

/** Redis takes no writes for now, but can still be read. */
export class WritesRefusedError extends UnavailableError {}

/** Redis's user lacks a right. */
export class NotPermittedError extends UnavailableError {}

const ACL_ADVICE = 'docs/deploying.md lists the rights that Rollcall needs';

type Cause = [reply: RegExp, message: string, kind?: typeof UnavailableError];

/** The refusals of a Redis that is there. `$1` stands for what the pattern captured. */
const CAUSES: Cause[] = [
  [/^OOM/, 'Redis is full; raise its maxmemory (MAX_MEMORY_MB for the private Redis) or drop old days'],
  [
    /^NOREPLICAS/,
    'Redis refuses writes: it has fewer replicas than min-replicas-to-write',
    WritesRefusedError,
  ],
  [/^MISCONF/, 'Redis refuses writes: it cannot save to its disk, which may be full', WritesRefusedError],
  [/^BUSY\b/, 'Redis is busy with a long script; try again shortly'],
  [/^(NOAUTH|WRONGPASS)/, "Redis refuses Rollcall's login; check the user name and password"],
  [/^ERR max number of clients/, 'Redis has reached its maxclients; raise it, or close other connections'],
  [
    /^(TRYAGAIN|MOVED|ASK)\b|^ERR Script attempted to .*non local key|^Too many Cluster .*(TRYAGAIN|MOVED|ASK)/,
    'A slot of the Redis Cluster is moving; try again shortly',
  ],
  [
    /no permissions to run the '([\w|-]+)'/,
    `Rollcall's Redis user lacks a right: add +$1 to its ACL; ${ACL_ADVICE}`,
    NotPermittedError,
  ],
  [
    /no permissions to access|^ERR The user executing the script can't access/i,
    "Rollcall's Redis user may not use one of its keys: add ~ with KEY_PREFIX and * to its ACL",
    NotPermittedError,
  ],
  [
    /^NOPERM|^ERR (The user executing the script|ACL failure)/,
    `Rollcall's Redis user lacks a right, which Redis's ACL LOG names; ${ACL_ADVICE}`,
    NotPermittedError,
  ],
];

/** The replies of a Redis that is starting or failing over. */
const OUTAGES = /^(LOADING|READONLY|MASTERDOWN|CLUSTERDOWN)\b|^ERR Script attempted to .*cluster is down/;

/** Turns a failure of ioredis into one of Rollcall's errors. What points to a bug stays as it is. */
export function translateRedisError(error: Error): Error {
  const { message } = error;
  if (message.startsWith('WRONGTYPE')) {
    return new ConflictError("One of Rollcall's keys holds another program's data; set another KEY_PREFIX");
  }
  for (const [reply, explanation, Kind = UnavailableError] of CAUSES) {
    const match = reply.exec(message);
    if (match) return new Kind(explanation.replace('$1', match[1] ?? ''), { cause: error });
  }
  const isBug = ['ReplyError', 'TypeError', 'RangeError'].includes(error.name);
  return isBug && !OUTAGES.test(message) ? error : redisUnavailable(message);
}

export function redisUnavailable(reason: string): UnavailableError {
  return new UnavailableError('Redis is unavailable; try again shortly', { cause: reason });
}
