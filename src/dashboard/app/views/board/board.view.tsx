import type { JSX } from 'preact';
import { Heading } from '../../parts/heading';

export function BoardView(): JSX.Element {
  return <Heading title="Board" />;
}
