import { LifecycleView } from '../views/lifecycle.view';
import { OverviewView } from '../views/overview.view';
import { RetentionView } from '../views/retention.view';
import { SegmentsView } from '../views/segments.view';
import { StickinessView } from '../views/stickiness.view';
import { UserView } from '../views/user.view';

export const VIEWS = {
  overview: OverviewView,
  retention: RetentionView,
  lifecycle: LifecycleView,
  stickiness: StickinessView,
  segments: SegmentsView,
  user: UserView,
};

export const VIEW_NAMES = Object.keys(VIEWS) as (keyof typeof VIEWS)[];
