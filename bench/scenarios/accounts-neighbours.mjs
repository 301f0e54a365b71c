import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { ACCOUNT_QUESTIONS, allGroups, loadAccounts } from '../support/accounts.mjs';
import { numbersBelow, scatteredId, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { settle } from '../support/loading.mjs';
import { ACCOUNT } from '../support/members.mjs';
import { printLatencies } from '../support/paced-visits.mjs';
import { importTrait, writeTraitFile } from '../support/trait-loading.mjs';

const IMPORT_ROWS = 1_000_000;
const IMPORTED = { ...ACCOUNT, name: 'imported' };

export const title = 'Visits beside work on 100,000 accounts';

export async function run(stage) {
  const { api } = await stage.serve();
  await loadAccounts({ redis: stage.redis, api }, { ids: USUAL_IDS, layout: 'flat' });
  const file = join(stage.directory, 'users.csv');
  await writeTraitFile(file, IMPORTED, numbersBelow(IMPORT_ROWS).map(scatteredId));
  await settle(api);
  await stage.persist('everysec');

  const windowOf = (round) => WINDOWS[round % WINDOWS.length];
  const questions = Object.values(ACCOUNT_QUESTIONS);
  async function importAnew() {
    assert.equal((await importTrait(api, IMPORTED.name, createReadStream(file))).rejected, 0);
    // So that each import meets values that have no number yet.
    await api.deleteTrait(IMPORTED.name);
  }
  await printLatencies(api, {
    'the questions about accounts, in turn': [
      (round) => questions[round % questions.length].ask(api, windowOf(round)),
    ],
    'the whole CSV of users per account': [
      async (round) => assert.ok((await allGroups(api, windowOf(round))).length > ACCOUNT.values.length / 2),
    ],
    'an import of accounts': [importAnew],
  });
}
