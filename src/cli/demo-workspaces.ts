import { diceOf, type Person } from './demo-people';

/** The seats of a plan's workspaces follow a power law: most have about the least, and a few very many. */
const SEATS: Record<string, { least: number; most: number }> = {
  free: { least: 1, most: 25 },
  pro: { least: 5, most: 200 },
  team: { least: 25, most: 2_000 },
};
/** The share of all users for whom each plan has empty seats, so that a workspace fills over days or weeks. */
const EMPTY_SHARE = 0.02;
/** For more users than this the workspaces grow, so that their number stays within the limit of a trait. */
const USERS_AT_USUAL_SIZE = 1_000_000;

export const WORKSPACE_TRAITS = ['workspace', 'seats'] as const;

export type Workspace = Record<(typeof WORKSPACE_TRAITS)[number], string>;

/** Gives each user, as they sign up, an empty seat in a workspace of their plan. */
export function seatingOf(users: number, seed: number): (user: number, person: Person) => Workspace {
  // With the empty seats there may be more workspaces than users.
  const [sizeDice, seatDice] = [diceOf(`${seed} size`, 2 * users), diceOf(`${seed} seat`, users)];
  const emptyByPlan = new Map(Object.keys(SEATS).map((plan) => [plan, [] as Workspace[]]));
  let founded = 0;
  return (user, { traits: { plan } }) => {
    const [{ least, most }, empty] = [SEATS[plan]!, emptyByPlan.get(plan)!];
    while (empty.length <= users * EMPTY_SHARE) {
      const usualSeats = Math.min(Math.floor(least / (1 - sizeDice(founded))), most);
      const seats = usualSeats * Math.ceil(users / USERS_AT_USUAL_SIZE);
      const workspace = { workspace: `workspace-${++founded}`, seats: String(seats) };
      for (let seat = 0; seat < seats; seat++) empty.push(workspace);
    }
    const seat = Math.floor(seatDice(user) * empty.length);
    const workspace = empty[seat]!;
    empty[seat] = empty.at(-1)!;
    empty.pop();
    return workspace;
  };
}
