import { ApiError } from '../../../client';
import { capitalized } from '../text/format';
import { lock, storedKey } from './api';
import { type Labels, rewordedRefusal } from './form-words';

/** Why a request failed, in the reader's words. */
export interface Failure {
  /**
   * What can help: waiting, when the service is `away`; other input, when it was `refused`; another key, when
   * it is `forbidden`; and nothing that the page knows of, after a `fault`.
   */
  kind: 'away' | 'refused' | 'forbidden' | 'fault';
  message: string;
}

const KEYS_WITH_ROLE: Partial<Record<string, string>> = {
  read: 'one of the service’s READ_KEYS or ADMIN_KEYS',
  write: 'one of the service’s ADMIN_KEYS, or a key that is in both READ_KEYS and WRITE_KEYS',
  admin: 'one of the service’s ADMIN_KEYS',
};

const sentence = (text: string): string => (/[.?]$/.test(text) ? text : `${text}.`);

const refusal = (message: string, labels?: Labels): Failure => ({
  kind: 'refused',
  message: sentence(capitalized(rewordedRefusal(message, labels))),
});

/** Puts a failure into words. One that shows the key to be unknown also brings up the key prompt. */
export function explain(error: unknown, labels?: Labels): Failure {
  if (error instanceof ApiError) return explainReply(error, labels);
  const { name, message } = error as Error;
  if (name === 'TimeoutError') return { kind: 'away', message: 'The service did not answer in time.' };
  if (name === 'TypeError') return { kind: 'away', message: 'The service could not be reached.' };
  // The client throws this for input that it cannot send.
  return name === 'RangeError' ? refusal(message, labels) : { kind: 'fault', message: sentence(message) };
}

function explainReply({ status, message }: ApiError, labels?: Labels): Failure {
  if (status === 401) lock.set(storedKey() ? 'unknownKey' : 'noKey');
  const keys = status === 403 && KEYS_WITH_ROLE[/the role (\w+)$/.exec(message)?.[1] ?? ''];
  if (keys) return { kind: 'forbidden', message: `This needs ${keys}.` };
  // These two come from a proxy.
  if (status === 502 || status === 504) return { kind: 'away', message: 'The service could not be reached.' };
  if (status >= 500) return { kind: status === 503 ? 'away' : 'fault', message: sentence(message) };
  return refusal(message, labels);
}
