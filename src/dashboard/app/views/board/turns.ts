/**
 * A browser sends only six requests to a service at a time. Were all pins asked at once, the rest would run out
 * of time in its queue, and so would the look at whether the service is still there.
 */
const PINS_AT_ONCE = 3;

/** Each resolves when the work that was queued in it is over. */
const lanes: Promise<unknown>[] = Array.from({ length: PINS_AT_ONCE }, () => Promise.resolve());

/** Does a pin's work after that of the pins before it. */
export function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = lanes.shift()!.then(work);
  lanes.push(Promise.allSettled([result]));
  return result;
}
