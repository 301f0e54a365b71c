import type { SplitMap } from './split-map';

/** Each node that the roots reach, once, and after its children. It keeps its own stack, since chains are long. */
export function* childrenFirst<Node>(
  roots: readonly Node[],
  childrenOf: (node: Node) => readonly Node[],
  seen: Pick<SplitMap<Node, true>, 'get' | 'set'> = new Map(),
): Generator<Node> {
  const path: { node?: Node; children: readonly Node[]; next: number }[] = [{ children: roots, next: 0 }];
  for (let last = path[0]; last; last = path.at(-1)) {
    const child = last.children[last.next++];
    if (child === undefined) {
      path.pop();
      if (last.node !== undefined) yield last.node;
    } else if (!seen.get(child)) {
      seen.set(child, true);
      path.push({ node: child, children: childrenOf(child), next: 0 });
    }
  }
}
