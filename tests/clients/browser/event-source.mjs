// Arguments: the page, an a2ui:// endpoint on another site, and a token.
import assert from "node:assert/strict";
import { withPage } from "./chromium.mjs";

const [app, endpoint, token] = process.argv.slice(2);

await withPage(async (page) => {
  await page.goto(app);
  const listen = () =>
    page.evaluate(async (url) => {
      const source = new globalThis.EventSource(`${url}/?message=hi`, { withCredentials: true });
      const event = await new Promise((resolve) => (source.onopen = source.onerror = resolve));
      source.close();
      return event.type;
    }, endpoint);
  const signIn = (init) =>
    page.evaluate(
      async ([url, init]) => (await fetch(`${url}/sign-in`, { credentials: "include", ...init })).status,
      [endpoint, init],
    );

  assert.equal(await listen(), "error");
  assert.equal(await signIn({ method: "POST", headers: { Authorization: `Bearer ${token}` } }), 204);
  assert.equal(await listen(), "open");
  assert.equal(await signIn({ method: "DELETE" }), 204);
  assert.equal(await listen(), "error");
});
