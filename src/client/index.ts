export { ApiError } from './api.error';
export { type ClientOptions, createClient } from './client';
export { pages } from './pages';
export type { CallOptions, Client, Input, OperationId, Reply, Schemas, Segment, UserId } from './types';
