import { ConflictError, UnavailableError } from '../errors';

const PASSING_STATES = [
  /^(LOADING|READONLY|BUSY|MASTERDOWN|MISCONF|NOREPLICAS|NOAUTH|WRONGPASS|ERR max number of clients)\b/,
  /^(CLUSTERDOWN|TRYAGAIN|MOVED|ASK)\b/,
  // A script meets these when its slot is moving, or the cluster is not whole.
  /^ERR Script attempted to .*(non local key|cluster is down)/,
];

/** Turns a failure of ioredis into one of Rollcall's errors. What points to a bug stays as it is. */
export function translateRedisError(error: Error): Error {
  const { message } = error;
  if (message.startsWith('OOM')) {
    return new UnavailableError('Redis is full; raise its maxmemory or drop old days', { cause: error });
  }
  if (message.startsWith('WRONGTYPE')) {
    return new ConflictError("One of Rollcall's keys holds another program's data; set another KEY_PREFIX");
  }
  const isBug = ['ReplyError', 'TypeError', 'RangeError'].includes(error.name);
  return isBug && !PASSING_STATES.some((state) => state.test(message)) ? error : redisUnavailable(message);
}

export function redisUnavailable(reason: string): UnavailableError {
  return new UnavailableError('Redis is unavailable; try again shortly', { cause: reason });
}
