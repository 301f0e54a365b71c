import type { OpenAPIObject, OperationObject, ResponseObject } from '../../operations/http/swagger';
import { BODY_TOO_LARGE, WRONG_MEDIA_TYPE } from '../error.filter';

/** The name and a sample message of each status that `Endpoint` describes. */
const ERRORS = {
  400: ['Bad Request', 'from (2020-05-19) must not be after to (2020-05-17)'],
  401: ['Unauthorized', 'Send a key, as "Authorization: Bearer KEY"'],
  403: ['Forbidden', 'This route needs a key with the role admin'],
  404: ['Not Found', 'There is no saved segment "regulars"'],
  409: ['Conflict', "One of Rollcall's keys holds another program's data; set another KEY_PREFIX"],
  412: [
    'Precondition Failed',
    'There is already a saved segment "regulars"; choose another name, or read it and give its version as ifVersion',
  ],
  413: ['Payload Too Large', BODY_TOO_LARGE],
  415: ['Unsupported Media Type', WRONG_MEDIA_TYPE],
  503: ['Service Unavailable', 'Redis is unavailable; try again shortly'],
} as const;

/** Describes each error once, with an example of its own, and has the routes refer to it. */
export function shareErrors(document: OpenAPIObject, operations: OperationObject[]): void {
  const shared = (document.components!.responses ??= {});
  for (const [status, [error, message]] of Object.entries(ERRORS)) {
    const name = error.replaceAll(' ', '');
    for (const { responses } of operations.filter((operation) => status in operation.responses)) {
      const response = responses[status] as ResponseObject;
      response.content!['application/json']!.example = { statusCode: Number(status), error, message };
      shared[name] = response;
      responses[status] = { $ref: `#/components/responses/${name}` };
    }
  }
}
