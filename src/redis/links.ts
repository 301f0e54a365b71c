import { type Cluster, Command, type Redis } from 'ioredis';
import { endTimeoutWithSocket, Link } from './links/link';
import { withServerName } from './links/tls-options';

const REFRESH_EVERY_MS = 5_000;

const addressOf = ({ options }: Redis): string => `${options.host!}:${options.port!}`;

type SlotRange = [first: number, last: number, ...nodes: [host: string | null, port: number][]];
type SlotsCallback = (error: Error | null, ranges?: SlotRange[]) => void;

/**
 * A node gives no host while it has met no other node, or with `cluster-preferred-endpoint-type unknown-endpoint`.
 * It means the host by which it was reached. ioredis would skip such a node, and be redirected to 127.0.0.1.
 */
function fillInMissingHosts(node: Redis): void {
  const host = node.options.host!;
  const [duplicate, handleError] = [node.duplicate.bind(node), node.handleReconnection.bind(node)];

  // ioredis asks for the slots on a duplicate, which it uses for nothing else.
  node.duplicate = (options) => {
    const asker = duplicate(options);
    const cluster = (subcommand: string, callback: SlotsCallback): void =>
      void asker.call('cluster', subcommand, (error, reply) => {
        const ranges = reply as SlotRange[] | undefined;
        for (const [, , ...holders] of ranges ?? []) for (const holder of holders) holder[0] ||= host;
        callback(error ?? null, ranges);
      });
    return Object.assign(asker, { cluster });
  };

  // Every error reply passes through here before the Cluster client reads it.
  node.handleReconnection = (error, command) => {
    error.message = error.message.replace(/^(MOVED|ASK) (\d+) :(\d+)$/, `$1 $2 ${host}:$3`);
    handleError(error, command);
  };
}

/** The link to a cluster. ioredis forgets a node whose connection ends, so its list of masters can be short. */
export class ClusterLink extends Link {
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
    endTimeoutWithSocket(node);
    fillInMissingHosts(node);
    node.options.tls = withServerName(node.options.tls, node.options.host!);
    // ioredis sends ASKING without handling its failure, which would end the process.
    const asking = node.asking.bind(node);
    node.asking = () => asking().catch(() => 'OK' as const);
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
