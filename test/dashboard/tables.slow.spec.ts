import { useBrowser } from '../support/browser';
import { addressOf, button, control, recordHistory, settled, shows } from '../support/dashboard';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => recordHistory((service = await fixture.startShared())));

const PHONE = { viewport: { width: 390, height: 700 } };
const RETENTION = { view: 'retention', period: 'day', cohort: 'active' };

const visit = async (query, options?) => settled(await open(addressOf(service, query), options));

/** Whether both ends of an element are on screen, with nothing over them. */
const isUncovered = (element) =>
  element.evaluate((one) => {
    const { left, right, top, bottom } = one.getBoundingClientRect();
    const corners = [
      document.elementFromPoint(left + 4, top + 4),
      document.elementFromPoint(right - 4, bottom - 4),
    ];
    return corners.every((found) => one.contains(found));
  });

it("pins retention's dates and headings over the cells that scroll under them", async () => {
  const page = await visit(RETENTION, PHONE);
  await page.getByText('Scroll for more columns').first().waitFor();
  await page
    .locator('.scroller')
    .first()
    .evaluate((scroller) => {
      scroller.scrollIntoView();
      scroller.scrollTo(300, 200);
    });

  expect(await isUncovered(page.getByRole('rowheader', { name: 'Apr 29, 2020' }))).toBe(true);
  expect(await isUncovered(page.getByRole('columnheader', { name: 'Day 6', exact: true }).first())).toBe(
    true,
  );
});

it('is one stop for Tab, with arrow keys that keep the focus in sight', async () => {
  const page = await visit(RETENTION, PHONE);
  const focused = page.locator(':focus');
  const place = () =>
    focused.evaluate((link) => [link.closest('tr').sectionRowIndex, link.closest('td').cellIndex]);
  await control(page, 'Download the report as CSV').focus();
  await page.keyboard.press('Tab');

  for (const [key, presses, expected] of [
    ['ArrowRight', 8, [0, 9]],
    ['ArrowDown', 18, [18, 9]],
    ['ArrowLeft', 6, [18, 3]],
    ['ArrowUp', 15, [3, 3]],
  ]) {
    for (let press = 0; press < presses; press++) await page.keyboard.press(key);
    expect([key, await place(), await isUncovered(focused)]).toEqual([key, expected, true]);
  }
  await page.keyboard.press('Tab');
  expect(await focused.innerText()).toBe('Show table');
});

it.each(['light', 'dark'])("gives every cell's count AA contrast in the %s scheme", async (colorScheme) => {
  const page = await visit(RETENTION, { colorScheme });
  const contrasts = await page.locator('.cell small').evaluateAll((counts) => {
    const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
    function luminance(...layers) {
      for (pen.fillStyle of layers) pen.fillRect(0, 0, 1, 1);
      const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
      const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => linear(part / 255));
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    }
    return counts.map((count) => {
      const behind = luminance(
        ...['.panel', 'td'].map((box) => getComputedStyle(count.closest(box)).backgroundColor),
      );
      const text = luminance(getComputedStyle(count).color);
      return Math.max(text / behind, behind / text);
    });
  });

  expect(contrasts).toHaveLength(465);
  expect(Math.min(...contrasts)).toBeGreaterThanOrEqual(4.5);
});

it("shows the top of a list's next page", async () => {
  const page = await visit({ list: { match: 'ever' } }, { viewport: { width: 390, height: 420 } });
  await button(page, 'Next').click();

  await shows(() => isUncovered(page.getByRole('link', { name: '60', exact: true })), true);
});

it('draws a lone point in the middle of its chart', async () => {
  const page = await visit({ from: 'yesterday', to: 'yesterday' });
  const inked = await page.locator('canvas').evaluate((canvas) => {
    const { data } = canvas
      .getContext('2d')
      .getImageData(canvas.width * 0.4, 0, canvas.width * 0.2, canvas.height);
    return data.filter((blue, index) => index % 4 === 2 && blue > data[index - 2] + 100).length;
  });

  expect(inked).toBeGreaterThan(80);
});
