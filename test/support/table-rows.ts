import { control } from './dashboard';

/** The text of each cell in the body of the table with this label. */
export const rowsOf = (page, label) =>
  control(page, label)
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
