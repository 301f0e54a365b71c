import { control } from './dashboard';

/** Chooses an option in a search box, such as a trait's "Value" or a "Property". */
export async function pick(page, label, name) {
  await control(page, label).click();
  await page.getByRole('listbox').getByRole('option', { name, exact: true }).click();
}

/** The name of the control that has the focus. */
export const focused = (page) =>
  page.evaluate(() => {
    const { activeElement, body } = document;
    return activeElement === body ? 'nothing' : (activeElement.ariaLabel ?? activeElement.textContent);
  });
