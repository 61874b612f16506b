// Uses an example app as a person would. The host is restarted between the two visits.
import assert from "node:assert/strict";
import { eventually, goOn, modelStops, url } from "../stage.mjs";
import { withPage } from "./chromium.mjs";

const [app, thread, visit, screenshots] = process.argv.slice(4);

await withPage(async (page) => {
  const { input, send, stop } = {
    copilotkit: {
      input: page.getByTestId("copilot-chat-textarea"),
      send: page.locator("[data-testid=copilot-send-button]:has(.lucide-arrow-up)"),
      stop: page.locator("[data-testid=copilot-send-button]:has(.lucide-square)"),
    },
    "use-chat": {
      input: page.getByLabel("Message"),
      send: page.getByRole("button", { name: "Send" }),
      stop: page.getByRole("button", { name: "Stop" }),
    },
  }[app];
  const photograph = (name) => page.screenshot({ path: `${screenshots}/${app}-${name}.png` });
  const shown = () => page.locator("main").innerText();
  const see = (text) => page.getByText(text).first().waitFor();

  async function seeOnce(text) {
    await see(text);
    assert.equal((await shown()).split(text).length, 2, await shown());
  }

  async function say(text) {
    await input.fill(text);
    await send.click();
  }

  async function attach(name, content) {
    const file = { name, mimeType: "text/plain", buffer: Buffer.from(content) };
    await page.locator("input[type=file]").setInputFiles(file);
    if (app !== "copilotkit") return;
    await page.getByTestId("copilot-attachment-queue").getByText(name).waitFor();
    await eventually(async () => (await page.locator("[class*=animate-spin]").count()) === 0);
  }

  async function firstVisit() {
    await say("hello");
    await seeOnce("You said: hello");

    await attach("small.txt", "high tide at six");
    await say("read this");
    await see("high tide at six");
    // More than a request may hold.
    await attach("large.txt", "low tide at noon\n".padEnd(11 << 20, "~ "));
    await say("and this");
    await see("low tide at noon");

    await say("hang");
    await see("so far");
    await stop.click();
    await modelStops();

    await say("pause");
    await see("one two");
    await page.reload();
    await seeOnce("one two");
    await photograph("mid-answer");
    await goOn();
    await seeOnce("one two three");
    assert.equal(await page.getByRole("alert").count(), 0);

    await say("fail");
    await page.getByRole("alert").getByText(/model/i).waitFor();
    await photograph("error");

    if (app !== "copilotkit") return;
    await say("Book a table");
    await page.getByLabel("Name").fill("Ann Lee");
    await photograph("card");
    await page.getByRole("button", { name: "Book", exact: true }).click();
    await seeOnce("Booked");
    await see("Ann Lee");
  }

  async function secondVisit() {
    for (const text of ["You said: hello", "high tide at six", "so far", "one two three"]) await seeOnce(text);
    await photograph("after-restart");
    if (app === "copilotkit") {
      assert.doesNotMatch(await shown(), /userAction/);
      await see("Ann Lee");
      await page.getByRole("button", { name: "Book another" }).click();
      await page.getByLabel("Name").waitFor();
    }
    await say("recap");
    await see('"user: hello","assistant: You said: hello"');
    await seeOnce("assistant: one two three");
  }

  await page.addInitScript((id) => (globalThis.localStorage.thread = id), thread);
  await page.goto(url);
  await (visit === "first" ? firstVisit() : secondVisit()).catch(async (error) => {
    await photograph("failure");
    throw error;
  });
});
