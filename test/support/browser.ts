import { chromium } from 'playwright-core';
import which from 'which';
import COMMANDS from '../../scripts/chromium-commands.json';

/** Generous, since the machine may be busy; a wait ends as soon as the page is ready. */
export const PATIENCE_MS = 45_000;

// Under Playwright, Chromium 156 at times crashes when a background tab reloads and its frame is replaced.
// The RenderDocument setting makes a reload keep the frame. This list overrides Playwright's own, so it
// repeats the two features of that one.
const FEATURES = 'CDPScreenshotNewSurface,SkipListAccountsWithoutGaiaCookies,RenderDocument:level/subframe';

const contexts = [];
const complaints = [];

// Hooks run in the order of their imports. This one must come before those that stop servers, or a page that
// is still loading would complain of them.
afterEach(async () => {
  const found = complaints.splice(0);
  await Promise.all(contexts.splice(0).map((context) => context.close()));
  complaints.length = 0;
  expect(found).toEqual([]);
});

function findChromium() {
  const names = process.env.CHROMIUM ? [process.env.CHROMIUM] : COMMANDS;
  const path = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!path)
    throw new Error(`Found none of ${names.join(', ')}. Install Chromium, or set CHROMIUM to its path.`);
  return path;
}

/**
 * Gives a spec file a browser. The function it returns opens an address in a fresh profile. A test fails
 * if its page threw, logged an error or asked anything of a host that is not local. Chromium logs each
 * failed request, so a test that causes some names them in `expectedFailure`.
 */
export function useBrowser(launchOptions = {}) {
  jest.setTimeout(4 * PATIENCE_MS);
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: findChromium(),
      args: ['--disable-gpu', '--disable-quic', `--enable-features=${FEATURES}`],
      ...launchOptions,
    });
  });
  afterAll(() => browser.close());

  return async (url, { expectedFailure, ...options } = {}) => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
    contexts.push(context);
    context.setDefaultTimeout(PATIENCE_MS);
    context.on('weberror', (thrown) => complaints.push(thrown.error().stack));
    context.on('request', (request) => {
      if (/^https?:\/\/(?!127\.0\.0\.1:)/.test(request.url())) complaints.push(`Asked for ${request.url()}`);
    });
    const page = await context.newPage();
    page.on('console', (message) => {
      if (message.type() === 'error' && !expectedFailure?.test(message.text()))
        complaints.push(message.text());
    });
    await page.goto(url);
    return page;
  };
}
