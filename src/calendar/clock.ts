/** The one source of the current time, so that tests can replace it. */
export class Clock {
  /** Whether it is right by definition, as a test's is. Any other is watched for jumps. */
  readonly isCertain: boolean = false;

  /** Milliseconds since 1970. */
  now(): number {
    return Date.now();
  }

  /** The system's time less the time that has passed in this process. It changes when the clock is set, or the machine sleeps. */
  offset(): number {
    return Date.now() - performance.now();
  }
}
