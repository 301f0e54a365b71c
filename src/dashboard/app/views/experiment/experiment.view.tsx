import type { JSX } from 'preact';
import { Heading } from '../../parts/heading';

export function ExperimentView(): JSX.Element {
  return <Heading title="Experiment" />;
}
