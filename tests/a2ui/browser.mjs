// Usage: node browser.mjs HOST_URL SCREENSHOT_FOLDER
// Uses the workflows of tests/e2e/a2ui/browser.rs in Chromium.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';

const [host, screenshots] = process.argv.slice(2);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

// The Lit renderer brings its own, older core, and the page must share it.
const core = (path) => here(`node_modules/@a2ui/lit/node_modules/@a2ui/web_core/src/${path}/index.js`);
const alias = Object.fromEntries(['v0_9', 'v0_9/basic_catalog', 'v0_9/universal'].map((path) => [`@a2ui/web_core/${path}`, core(path)]));
const bundle = await build({ entryPoints: [here('page.mjs')], bundle: true, write: false, format: 'esm', alias });

const site = createServer((request, response) => {
  const isScript = request.url === '/page.js';
  response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html; charset=utf-8');
  response.end(isScript ? bundle.outputFiles[0].text : '<body style="font-family: sans-serif"><script type="module" src="/page.js"></script>');
}).listen(0, '127.0.0.1');
await once(site, 'listening');

const browser = await chromium.launch({
  executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
  args: ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--no-pings'],
});

async function visit(path, message, use) {
  const page = await browser.newPage({ viewport: { width: 640, height: 560 } });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(`http://127.0.0.1:${site.address().port}/?endpoint=${host}/${path}`);
  await page.evaluate((text) => globalThis.ask(text), message);
  const photograph = (name) => page.screenshot({ path: `${screenshots}/${name}.png`, fullPage: true });
  const see = (text) => page.getByText(text).first().waitFor();
  const press = (name) => page.getByRole('button', { name }).click();
  await use({ page, photograph, see, press });
  assert.deepEqual(errors, []);
  await page.close();
}

try {
  await visit('chat', 'Tell me', async ({ page, photograph, see }) => {
    await see('First words');
    assert.equal(await page.getByText('Last words').count(), 0);
    await photograph('streaming');
    // The model goes on only now.
    console.log('seen');
    await see('Last words');
    assert.deepEqual(await page.locator('code').allTextContents(), ['vec![1]', 'vec![2]\n']);
    assert.equal(await page.locator('img').count(), 0);
    await photograph('streamed');
    await page.waitForFunction(() => globalThis.source.readyState === globalThis.EventSource.CLOSED);
  });

  await visit('form', 'A table, please', async ({ page, photograph, see, press }) => {
    await see('Tell me who is coming');
    assert.ok(await page.getByRole('button', { name: 'Book' }).isDisabled());
    await page.locator('input[type=text]').fill('Ada *Lovelace*');
    await page.locator('input[type=number]').fill('4');
    await page.getByText('Terrace').click();
    await photograph('form');
    await press('Book');
    for (const text of ['Booked', 'Ada *Lovelace*', /^4$/, 'Terrace']) await see(text);
    await photograph('booked');
    await press('Book another');
    await see('Book a table');
  });

  await visit('dashboard', 'orders', async ({ photograph, see, press }) => {
    await see('A-17');
    await photograph('dashboard');
    await press('Ship A-18');
    await see('Shipped A-18');
  });

  await visit('chat', 'Refund it', async ({ photograph, see, press }) => {
    await see('Approve');
    await photograph('approval');
    await press('Approve');
    await see('Refunded');
  });

  await visit('chat', 'Hello', async ({ photograph, see }) => {
    await see(/^Error$/);
    await see('Half an answer');
    await photograph('error');
  });
} finally {
  await browser.close();
  site.close();
}
