// Usage: node browser.mjs PLAYGROUND_URL SCREENSHOT_FOLDER
// Uses the workflows and the model's scripts of tests/e2e/playground.rs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

const [address, screenshots] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"],
});

async function visit(url, options, use) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 720 }, ...options });
  page.setDefaultTimeout(60_000);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || problems.push(request.url()));
  await page.goto(url);
  const idle = () => page.getByRole("button", { name: "Send" }).waitFor();
  await use({
    page,
    idle,
    see: (text, where = "#messages") => page.locator(where).getByText(text).first().waitFor(),
    pick: (workflow) => page.getByLabel("Workflow").selectOption(workflow),
    say: async (text) => {
      await idle();
      await page.getByLabel("Message", { exact: true }).fill(text);
      await page.keyboard.press("Enter");
    },
    photograph: (name) => page.screenshot({ path: `${screenshots}/${name}.png` }),
  });
  assert.deepEqual(problems, []);
  await page.close();
}

try {
  await visit(address, {}, async ({ page, idle, see, pick, say, photograph }) => {
    await pick("support");
    assert.ok(!page.url().includes("token"));
    await say("My shoes from order A-1001 don't fit. Can I have a refund?");
    await see("Trail running shoes", ".card");
    await see("Approve");
    await photograph("approval");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await see("on its way back");
    await idle();
    assert.equal(await page.locator("#tokens-out").textContent(), "3");
    assert.match(await page.locator("#first-token").textContent(), /ms$/);

    await say("Go on");
    await see("Once upon");
    await page.keyboard.press("Escape");
    await see("Stopped.");

    await idle();
    await pick("echo");
    const markup = "<img src=x onerror=document.write(1)>";
    await page.locator("#files").setInputFiles({ name: `${markup}.csv`, mimeType: "text/csv", buffer: Buffer.from("Cádiz,9") });
    await say(`<b>bold</b>`);
    await see("Cádiz,9", ".assistant");
    await see("<b>bold</b>", ".assistant");
    await see(markup, ".user");
    assert.equal(await page.locator("img, #messages b").count(), 0);

    await idle();
    await pick("wasm://quote");
    await say("hello");
    await see("may not call wasm://echo", ".error");
    await see("DENIED", "#events");

    await idle();
    await pick("wasm://misbehave");
    await say("trap");
    await see("The guest trapped", "#events");
  });

  const [bare, token] = address.split("#token=");
  const phone = { viewport: { width: 375, height: 720 }, colorScheme: "dark" };
  await visit(bare, phone, async ({ page, see, pick, say, photograph }) => {
    await page.getByLabel("Admin token").fill(token);
    await page.keyboard.press("Enter");
    await pick("form");
    await say("A table, please");
    await page.locator("#messages input[type=text]").fill("Ada");
    await page.locator("#messages input[type=number]").fill("4");
    await photograph("phone-form");
    await page.getByRole("button", { name: "Book" }).click();
    await see("Booked");
    assert.equal(await page.locator(".card").count(), 1);
    await page.getByRole("button", { name: "Events" }).click();
    await see("ACTIVITY_SNAPSHOT", "#events");
    assert.ok(await page.locator("html").evaluate((root) => root.scrollWidth <= root.clientWidth));
    await photograph("phone-events");
  });
} finally {
  await browser.close();
}
