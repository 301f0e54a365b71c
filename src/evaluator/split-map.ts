/**
 * A map in small parts. A Map that doubles copies itself without a pause, which for the keys of a thousand
 * events holds up the event loop for most of a tenth of a second.
 */
export class SplitMap<Key, Value> {
  private readonly parts = new Map<string | number, Map<Key, Value>>();

  /** Keys that are set one after another should share a part, or all parts would double at once. */
  constructor(private readonly partOf: (key: Key) => string | number) {}

  get(key: Key): Value | undefined {
    return this.parts.get(this.partOf(key))?.get(key);
  }

  set(key: Key, value: Value): void {
    const part = this.partOf(key);
    if (!this.parts.get(part)?.set(key, value)) this.parts.set(part, new Map([[key, value]]));
  }
}
