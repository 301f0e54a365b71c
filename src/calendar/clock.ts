/** The one source of the current time, so that tests can replace it. */
export class Clock {
  /** Milliseconds since 1970. */
  now(): number {
    return Date.now();
  }

  /** The system's time less the time that has passed in this process. It changes when the clock is set, or the machine sleeps. */
  offset(): number {
    return Date.now() - performance.now();
  }
}
