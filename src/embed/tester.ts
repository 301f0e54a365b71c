import { SetupError } from '../errors';

/** A test's hold on Rollcall's clock and store. `withTestRollcall` makes it work. */
export class RollcallTester {
  /** Stops Rollcall's clock at this time, which may be earlier or later. No other clock moves. */
  setTime: (time: Date | number | string) => void = refuse;

  /** Empties the store and the recorder's memory. The clock stays. */
  reset: () => Promise<void> = refuse;
}

function refuse(): never {
  throw new SetupError('RollcallTester needs withTestRollcall(Test.createTestingModule(...))');
}
