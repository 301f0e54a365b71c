import type { JSX } from 'preact';
import { Heading } from '../../parts/heading';

export function LeaderboardView(): JSX.Element {
  return <Heading title="Leaderboard" />;
}
