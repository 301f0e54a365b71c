import type { components, operations } from './generated/schema';

/** Every named type of openapi.json, such as `Schemas['RetentionReport']`. */
export type Schemas = components['schemas'];
export type Segment = Schemas['Segment'];
export type UserId = Schemas['UserId'];
export type OperationId = keyof operations;

type ParametersIn<Place> = [NonNullable<Place>] extends [never] ? unknown : NonNullable<Place>;

/** A file to send: text, bytes, a `Blob` or a stream. */
export interface Upload<ContentType = string> {
  file: NonNullable<RequestInit['body']>;
  contentType: ContentType;
}

type BodyOf<Operation> = Operation extends { requestBody: { content: infer Content } }
  ? Content extends { 'application/json': infer Json }
    ? Json
    : Upload<keyof Content>
  : unknown;

/** An operation's path parameters, query parameters and body fields, in one object. */
export type Input<Id extends OperationId> = object &
  ParametersIn<operations[Id]['parameters']['path']> &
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
}

/** One method for each operation id. */
export type Client = {
  [Id in OperationId]: Partial<Input<Id>> extends Input<Id>
    ? (input?: Input<Id>, options?: CallOptions) => Promise<Reply<Id>>
    : (input: Input<Id>, options?: CallOptions) => Promise<Reply<Id>>;
};
