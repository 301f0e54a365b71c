import type { RefCallback } from 'preact';
import { useCallback } from 'preact/hooks';

const CONTROLS = 'a[href], button, input, select, summary';

/** The `ref` of a control that may be removed while it has the focus. The nearest one that stays then gets it. */
export const usePassingFocus = (): RefCallback<HTMLElement> =>
  useCallback((control) => () => passFocusOn(control!), []);

function passFocusOn(control: HTMLElement): void {
  if (control !== document.activeElement) return;
  const heirs = neighboursOf(control);
  // The page scrolls after the keyboard, and not away from under the pointer.
  const preventScroll = !control.matches(':focus-visible');
  queueMicrotask(() => {
    for (const heir of heirs) {
      if (document.activeElement !== document.body) return;
      heir.focus({ preventScroll });
    }
  });
}

/** In ever wider surroundings, the controls that follow it, and then those before it. */
function neighboursOf(control: HTMLElement): HTMLElement[] {
  const levels: HTMLElement[][] = [];
  for (let around = control.parentElement; around; around = around.parentElement) {
    const all = [...around.querySelectorAll<HTMLElement>(CONTROLS)];
    const place = all.indexOf(control);
    levels.push(all.slice(place + 1), all.slice(0, place).reverse());
  }
  return levels.flat();
}
