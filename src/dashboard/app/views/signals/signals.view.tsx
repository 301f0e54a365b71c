import type { JSX } from 'preact';
import { Heading } from '../../parts/heading';

export function SignalsView(): JSX.Element {
  return <Heading title="Signals" />;
}
