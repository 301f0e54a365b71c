// jStat has no types of its own. These are the parts that statistics.ts uses.
declare module 'jstat' {
  export const normal: {
    cdf(x: number, mean: number, deviation: number): number;
    pdf(x: number, mean: number, deviation: number): number;
    inv(probability: number, mean: number, deviation: number): number;
  };
  export const chisquare: { cdf(x: number, degreesOfFreedom: number): number };
}
