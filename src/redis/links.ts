import { Logger } from '@nestjs/common';
import { Cluster, Command, type Redis } from 'ioredis';
import { clearInterval, setImmediate, setInterval, setTimeout } from '../timers';
import {
  endTimeoutWithSocket,
  keepRealTime,
  patchClusterNode,
  patchSentinelClients,
} from './ioredis-patches';

const RESTART_DELAY_MS = 50;
const REFRESH_EVERY_MS = 5_000;

export function linkTo(client: Redis | Cluster): Link {
  return client instanceof Cluster ? new ClusterLink(client) : new MasterLink(client);
}

/** Keeps a client connected to its masters, and notices when that fails. */
export abstract class Link {
  /** Rises whenever a master is lost or replaced, and so may have lost its latest writes. */
  interruptions = 0;
  /** Why Redis turns new connections away, such as a changed password, until the link is whole again. */
  refusal?: Error;
  private readonly logger = new Logger('Redis');
  private state: 'starting' | 'whole' | 'broken' | 'closed' = 'starting';

  /** Every master; undefined while one of them is out of reach. */
  abstract masters(): Redis[] | undefined;

  /** The master that is believed to hold a key, if it is within reach. */
  abstract masterOf(key: string): Redis | undefined;

  protected abstract disconnect(): void;

  /** Closes without QUIT, which a frozen Redis would not answer. */
  close(): void {
    this.state = 'closed';
    this.disconnect();
  }

  protected get isClosed(): boolean {
    return this.state === 'closed';
  }

  protected noteError(error: Error): void {
    if (/^(WRONGPASS|NOAUTH|ERR max number of clients)/.test(error.message)) this.refusal = error;
    else if ('syscall' in error && error.syscall === 'connect') this.refusal = undefined;
  }

  protected noteLoss(): void {
    this.interruptions++;
    if (this.state !== 'whole') return;
    this.state = 'broken';
    this.logger.warn('Lost the connection; requests get 503 until it is back');
  }

  protected noteProgress(): void {
    if (this.isClosed || !this.masters()) return;
    if (this.state === 'broken') this.logger.log('Connected again');
    this.state = 'whole';
    this.refusal = undefined;
  }
}

/** The link to one master, at a fixed address or wherever the Sentinels say. */
class MasterLink extends Link {
  constructor(private readonly client: Redis) {
    super();
    endTimeoutWithSocket(client);
    keepRealTime(client);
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

/** The link to a cluster. ioredis forgets a node whose connection ends, so its list of masters can be short. */
class ClusterLink extends Link {
  /** The addresses of the masters that hold slots. */
  private owners: string[] = [];
  private readonly refreshing: NodeJS.Timeout;

  constructor(private readonly cluster: Cluster) {
    super();
    cluster.on('+node', (node: Redis) => this.watch(node));
    cluster.on('node error', (error: Error) => this.noteError(error));
    cluster.on('refresh', () => this.readOwners());
    cluster.on('ready', () => this.connectAll());
    // ioredis's own `slotsRefreshInterval` keeps running if the client is closed during a refresh.
    this.refreshing = setInterval(() => this.refresh(), REFRESH_EVERY_MS).unref();
    cluster.connect().catch(() => undefined);
  }

  masters(): Redis[] | undefined {
    if (this.cluster.status !== 'ready') return undefined;
    const masters = this.cluster
      .nodes()
      .filter((node) => node.status === 'ready' && this.owners.includes(addressOf(node)));
    return masters.length === this.owners.length ? masters : undefined;
  }

  masterOf(key: string): Redis | undefined {
    const [owner] = this.cluster.slots[new Command('get', [key]).getSlot()] ?? [];
    return this.masters()?.find((master) => addressOf(master) === owner);
  }

  protected disconnect(): void {
    clearInterval(this.refreshing);
    this.cluster.disconnect();
  }

  private watch(node: Redis): void {
    patchClusterNode(node);
    node.once('ready', () => {
      this.noteProgress();
      node.once('close', () => {
        if (this.owners.includes(addressOf(node))) this.noteLoss();
        setImmediate(() => this.refresh());
      });
    });
    this.connectAll();
  }

  /** Connects before the first command, so that no command waits for a node that may never answer. */
  private connectAll(): void {
    if (this.cluster.status !== 'ready') return;
    for (const node of this.cluster.nodes()) {
      if (node.status === 'wait') node.connect().catch(() => undefined);
    }
    this.noteProgress();
  }

  private refresh(): void {
    if (this.cluster.status === 'ready') this.cluster.refreshSlotsCache();
  }

  private readOwners(): void {
    const owners = [...new Set(this.cluster.slots.flatMap(([master]) => master ?? []))].sort();
    if (owners.join() !== this.owners.join()) this.interruptions++;
    this.owners = owners;
    this.noteProgress();
  }
}

function addressOf({ options }: Redis): string {
  return `${options.host!}:${options.port!}`;
}
