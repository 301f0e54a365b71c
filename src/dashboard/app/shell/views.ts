import type { FunctionComponent } from 'preact';
import type { VIEW_NAMES } from '../address/parameters';
import { DataView } from '../views/data/data.view';
import { FunnelView } from '../views/funnel/funnel.view';
import { LifecycleView } from '../views/lifecycle/lifecycle.view';
import { OverviewView } from '../views/overview/overview.view';
import { RetentionView } from '../views/retention/retention.view';
import { SegmentsView } from '../views/segments/segments.view';
import { StickinessView } from '../views/stickiness/stickiness.view';
import { UserView } from '../views/user/user.view';

export const VIEWS: Record<(typeof VIEW_NAMES)[number], FunctionComponent> = {
  overview: OverviewView,
  retention: RetentionView,
  lifecycle: LifecycleView,
  stickiness: StickinessView,
  funnel: FunnelView,
  segments: SegmentsView,
  user: UserView,
  data: DataView,
};
