import type { ROUTES } from './generated/routes';
import type { components, operations } from './generated/schema';

export type { EventName, UserId } from './vocabulary';

/** Every named type of openapi.json, such as `Schemas['RetentionReport']`. */
export type Schemas = components['schemas'];
export type Segment = Schemas['Segment'];
export type OperationId = keyof operations;

type ParametersIn<Place> = [NonNullable<Place>] extends [never] ? unknown : NonNullable<Place>;

/** A file to send: text, bytes, a `Blob` or a stream. */
export interface Upload<ContentType = string> {
  file: NonNullable<RequestInit['body']>;
  contentType: ContentType;
  /** Set if the file is compressed. */
  contentEncoding?: 'gzip';
}

type BodyOf<Operation> = Operation extends { requestBody: { content: infer Content } }
  ? Content extends { 'text/csv': unknown }
    ? Upload<keyof Content>
    : Content[keyof Content]
  : unknown;

/** Where a path has a user's `id`, `userId` means the same. */
type PathOf<Route, Path> = [Route, Path] extends [`/v1/users/{id}${string}`, { id: infer Id }]
  ? Omit<Path, 'id'> & ({ userId: Id; id?: undefined } | { id: Id; userId?: undefined })
  : Path;

/** An operation's path parameters, query parameters and body fields, in one object. */
export type Input<Id extends OperationId> = object &
  PathOf<(typeof ROUTES)[Id]['path'], ParametersIn<operations[Id]['parameters']['path']>> &
  ParametersIn<operations[Id]['parameters']['query']> &
  BodyOf<operations[Id]>;

/** A reply that is not JSON comes as its `Response`, to be read whole or as a stream. */
export type Reply<Id extends OperationId> = operations[Id]['responses'] extends {
  200: { content: infer Content };
}
  ? Content extends { 'application/json': infer Json }
    ? Json
    : Response
  : undefined;

export interface CallOptions {
  /** Ends the request, and the service's work on it. */
  signal?: AbortSignal;
  /** How long this call waits for its reply; 0 for no limit. Default: the client's, or none for an upload. */
  timeoutMs?: number;
}

/** JSON turns a `Date` into the text that the service reads. */
type WithDate<Fields> = Omit<Fields, 'at'> & {
  /** A `Date`, a day or an ISO 8601 time. Default: now. */
  at?: string | Date;
};

/** Written as a method, so that a stand-in which takes `at` only as text fits it too. */
type RecordingMethod<Id extends OperationId> = {
  record(input: WithDate<Input<Id>>, options?: CallOptions): Promise<Reply<Id>>;
}['record'];

type Method<Id extends OperationId> = 'at' extends keyof Input<Id>
  ? RecordingMethod<Id>
  : Partial<Input<Id>> extends Input<Id>
    ? (input?: Input<Id>, options?: CallOptions) => Promise<Reply<Id>>
    : (input: Input<Id>, options?: CallOptions) => Promise<Reply<Id>>;

type CsvMethod<Id extends OperationId> = (
  input: Input<Id> & { format: 'csv' },
  options?: CallOptions,
) => Promise<Response>;

/** One method for each operation id. A report that is asked for as CSV comes as a `Response`. */
export type Client = {
  [Id in OperationId]: operations[Id]['responses'] extends {
    200: { content: { 'application/json': unknown; 'text/csv': unknown } };
  }
    ? CsvMethod<Id> & Method<Id>
    : Method<Id>;
};

/** What a recorder needs of a client. It gives `at` as text. */
export interface BatchClient {
  recordBatch: (batch: Input<'recordBatch'>, options?: CallOptions) => Promise<Reply<'recordBatch'>>;
  /** Only `identify` needs it. */
  identifyUsers?: Client['identifyUsers'];
}
