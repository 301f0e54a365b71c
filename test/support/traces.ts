const BITMAP = /user:|rollcall:(summary|minute|hour):|week_logined$|month_loginOnce$/;

/** Looks for what is left of a user of shard 0 in Redis itself, past the service. */
export class Traces {
  constructor(private readonly client) {}

  /** The names of the bitmaps in which a bit is set, without the shard's tag. */
  async bitmapsWith(offset) {
    const keys = (await this.client.keys('*')).filter((key) => BITMAP.test(key) && !key.includes('stamp'));
    const bits = await Promise.all(keys.map((key) => this.client.getbit(key, offset)));
    return keys.filter((_, index) => bits[index] === 1).map((key) => key.replace('{0}', ''));
  }

  /** The offsets that the dictionary gives an id, in its two directions. */
  async entriesOf(id) {
    const hashes = async (pattern) => {
      const keys = await this.client.keys(pattern);
      return Promise.all(keys.map(async (key) => [key, await this.client.hgetall(key)]));
    };
    const proposed = (await hashes('*rollcall:offsets:*')).flatMap(([, fields]) => fields[id] ?? []);
    const owned = (await hashes('*rollcall:ids:*')).flatMap(([key, fields]) =>
      Object.keys(fields)
        .filter((field) => fields[field] === id)
        .map((field) => Number(key.split(':').at(-1)) * 100 + Number(field)),
    );
    return { proposed: proposed.map(Number), owned };
  }
}
