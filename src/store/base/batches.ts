import { chunksOf } from '../../lists';

/** Fewer users than this are never worth a stretch of bytes. */
const MIN_DENSE_USERS = 200;

/** What it costs a kind to write bits. */
export interface WriteCosts {
  /** How many bits one script may merge as bytes. */
  bitsPerStretch: number;
  /** Setting one user costs Redis about as much as merging this many bytes. */
  bytesPerUser: number;
  /** How many users one script may set bit by bit. */
  usersPerScript: number;
}

/** Some bytes of a bitmap: the first, and the one after the last. */
interface ByteRange {
  start: number;
  end: number;
}

/** The users of one script. */
export interface Batch<Users> {
  users: Users;
  /** Set if they are dense enough to go as these bytes. Otherwise they go bit by bit. */
  bytes?: ByteRange;
}

/**
 * Divides the users of one shard among scripts. They come in stretches of `costs.bitsPerStretch`, and `boundsOf`
 * gives a stretch's lowest and highest bit.
 */
export function batchesOf<Item, Stretch extends ArrayLike<Item> & Iterable<Item>>(
  stretches: Iterable<Stretch>,
  boundsOf: (stretch: Stretch) => [lowest: number, highest: number],
  costs: WriteCosts,
): Batch<Stretch | Item[]>[] {
  const [dense, scattered]: [Batch<Stretch>[], Item[]] = [[], []];
  for (const users of stretches) {
    const [lowest, highest] = boundsOf(users);
    const bytes = { start: lowest >>> 3, end: (highest >>> 3) + 1 };
    const isDense = users.length >= Math.max(MIN_DENSE_USERS, (bytes.end - bytes.start) / costs.bytesPerUser);
    if (isDense) dense.push({ users, bytes });
    else for (const user of users) scattered.push(user);
  }
  return [...dense, ...chunksOf(scattered, costs.usersPerScript).map((users) => ({ users }))];
}

/** Cuts sorted numbers at each multiple of `size`, and leaves out the empty parts. */
export function cutEvery(size: number, sorted: Uint32Array): Uint32Array[] {
  const parts: Uint32Array[] = [];
  for (let [start, end] = [0, 0]; start < sorted.length; start = end) {
    const limit = (Math.floor(sorted[start]! / size) + 1) * size;
    while (end < sorted.length && sorted[end]! < limit) end++;
    parts.push(sorted.subarray(start, end));
  }
  return parts;
}

/** Bits go to a script as one argument, which costs both sides far less than one for each. Lua needs them as text. */
export function bitsAsJson(bits: readonly number[] | Uint32Array): string {
  return bits.length > 0 ? `["${bits.join('","')}"]` : '[]';
}
