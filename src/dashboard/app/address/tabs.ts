/** Each tab opens the first of its views, and that view's heading leads to the others. */
export const TABS = {
  Board: ['board'],
  Overview: ['overview', 'hours'],
  Retention: ['retention', 'signals'],
  Lifecycle: ['lifecycle'],
  Stickiness: ['stickiness'],
  Funnel: ['funnel'],
  Experiment: ['experiment'],
  Segments: ['segments'],
  Users: ['user', 'accounts', 'leaderboard'],
  Data: ['data'],
} as const;

export type ViewName = (typeof TABS)[keyof typeof TABS][number];

export const VIEW_NAMES: ViewName[] = Object.values(TABS).flat();

/** The views that share a tab with this one, itself included. */
export const viewsBeside = (view: ViewName): readonly ViewName[] =>
  Object.values<readonly ViewName[]>(TABS).find((views) => views.includes(view))!;
