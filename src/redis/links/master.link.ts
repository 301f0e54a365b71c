import type { Redis } from 'ioredis';
import { endTimeoutWithSocket, Link } from './link';
import { patchSentinelClients } from './sentinel.clients';

const RESTART_DELAY_MS = 50;

/** The link to one master, at a fixed address or wherever the Sentinels say. */
export class MasterLink extends Link {
  constructor(private readonly client: Redis) {
    super();
    endTimeoutWithSocket(client);
    patchSentinelClients(client);
    client.on('error', (error: Error) => this.noteError(error));
    client.on('ready', () => this.noteProgress());
    client.on('close', () => this.noteLoss());
    // ioredis gives up for good if a failover is announced while it is asking for the master.
    client.on('end', () => setTimeout(() => this.connect(), RESTART_DELAY_MS).unref());
    if (client.status === 'wait') this.connect();
    this.noteProgress();
  }

  masters(): Redis[] | undefined {
    return this.client.status === 'ready' ? [this.client] : undefined;
  }

  masterOf(): Redis | undefined {
    return this.masters()?.[0];
  }

  protected disconnect(): void {
    this.client.disconnect();
  }

  private connect(): void {
    if (!this.isClosed) this.client.connect().catch(() => undefined);
  }
}
