import type { JSX } from 'preact';
import { Heading } from '../../parts/heading';

export function AccountsView(): JSX.Element {
  return <Heading title="Accounts" />;
}
