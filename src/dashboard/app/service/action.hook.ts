import { useState } from 'preact/hooks';
import { explain, type Failure } from './failure';

export interface Action {
  isBusy: boolean;
  failure?: Failure;
  /** Does nothing while earlier work is still running, so a double click acts once. */
  run: (work: () => Promise<unknown>) => void;
}

/** Work that the reader starts, such as a download or a save. Unlike a question, it is never repeated. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false });

  function run(work: () => Promise<unknown>): void {
    if (state.isBusy) return;
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: unknown) => setState({ isBusy: false, failure: explain(error) }),
    );
  }

  return { ...state, run };
}
