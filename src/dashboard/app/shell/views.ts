import type { FunctionComponent } from 'preact';
import type { ViewName } from '../address/tabs';
import { AccountsView } from '../views/accounts/accounts.view';
import { BoardView } from '../views/board/board.view';
import { DataView } from '../views/data/data.view';
import { ExperimentView } from '../views/experiment/experiment.view';
import { FunnelView } from '../views/funnel/funnel.view';
import { HoursView } from '../views/hours/hours.view';
import { LeaderboardView } from '../views/leaderboard/leaderboard.view';
import { LifecycleView } from '../views/lifecycle/lifecycle.view';
import { OverviewView } from '../views/overview/overview.view';
import { RetentionView } from '../views/retention/retention.view';
import { SegmentsView } from '../views/segments/segments.view';
import { SignalsView } from '../views/signals/signals.view';
import { StickinessView } from '../views/stickiness/stickiness.view';
import { UserView } from '../views/user/user.view';

export const VIEWS: Record<ViewName, FunctionComponent> = {
  board: BoardView,
  overview: OverviewView,
  hours: HoursView,
  retention: RetentionView,
  signals: SignalsView,
  lifecycle: LifecycleView,
  stickiness: StickinessView,
  funnel: FunnelView,
  experiment: ExperimentView,
  segments: SegmentsView,
  user: UserView,
  accounts: AccountsView,
  leaderboard: LeaderboardView,
  data: DataView,
};
