import type { Client } from '../client';

/** Where a module's calls go: to a service, to the core in this process, or to a test's store. */
export interface Backend {
  client: Client;
  /** The recorder's clock. Default: the system's. */
  now?: () => number;
  /** The recorder's client, if it is another. */
  recordingClient?: Client;
  start?(): Promise<void>;
  close?(): Promise<void>;
}
