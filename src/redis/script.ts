import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A Lua script. `Reply` is the shape of what it returns. */
export interface Script<Reply> {
  readonly source: string;
  readonly sha: string;
  readonly reply?: Reply;
}

/** Loads `lua/<name>.lua` below a folder. A line `--include path` stands for that file, the first time. */
export function loadScript<Reply>(folder: string, name: string): Script<Reply> {
  const source = readLua(join(folder, 'lua', `${name}.lua`));
  return { source, sha: createHash('sha1').update(source).digest('hex') };
}

function readLua(path: string, seen = new Set<string>()): string {
  if (seen.has(path)) return '';
  seen.add(path);
  return readFileSync(path, 'utf8').replace(/^--include (\S+)$/gm, (_, included: string) =>
    readLua(join(dirname(path), included), seen),
  );
}
