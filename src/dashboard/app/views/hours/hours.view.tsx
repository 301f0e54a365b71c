import type { JSX } from 'preact';
import { Heading } from '../../parts/heading';

export function HoursView(): JSX.Element {
  return <Heading title="Hours" />;
}
