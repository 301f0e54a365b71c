import { ApiError } from '../../../client';
import { capitalized } from '../text/format';
import { lock, storedKey } from './api';

/** Why a request failed, in the reader's words. */
export interface Failure {
  /**
   * What can help: waiting, when the service is `away`; other input, when it was `refused`; another key, when
   * it is `forbidden`; and nothing that the page knows of, after a `fault`.
   */
  kind: 'away' | 'refused' | 'forbidden' | 'fault';
  message: string;
}

/** The API names a condition by its path, such as `segment.and[1].from`. */
const CONDITION_PATH = /\b(?:segment|filter)(?:\.(?:and|or|xor|not)|\[\d+\])*\.(?!and|or|xor|not)(\w+)/g;

const sentence = (text: string): string => (/[.?]$/.test(text) ? text : `${text}.`);

/** Puts a failure into words. One that shows the key to be unknown also brings up the key prompt. */
export function explain(error: unknown): Failure {
  if (error instanceof ApiError) return explainReply(error);
  const { name, message } = error as Error;
  if (name === 'TimeoutError') return { kind: 'away', message: 'The service did not answer in time.' };
  if (name === 'TypeError') return { kind: 'away', message: 'The service could not be reached.' };
  // The client throws this for input that it cannot send.
  return { kind: name === 'RangeError' ? 'refused' : 'fault', message: sentence(message) };
}

function explainReply({ status, message }: ApiError): Failure {
  if (status === 401) lock.set(storedKey() ? 'unknownKey' : 'noKey');
  if (status === 403 && storedKey()) {
    return {
      kind: 'forbidden',
      message: 'Your key may only read. This needs one of the service’s ADMIN_KEYS.',
    };
  }
  // These two come from a proxy.
  if (status === 502 || status === 504) return { kind: 'away', message: 'The service could not be reached.' };
  if (status >= 500) return { kind: status === 503 ? 'away' : 'fault', message: sentence(message) };
  return {
    kind: 'refused',
    message: sentence(capitalized(message.replace(CONDITION_PATH, 'a condition’s “$1”'))),
  };
}
