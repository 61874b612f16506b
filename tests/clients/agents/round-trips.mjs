// `node round-trips.mjs CLIENT URL`: a server tool, a front-end tool, shared state and approvals.
// The model makes the calls that a message lists, and answers by repeating their results.
import assert from "node:assert/strict";
import { chats } from "./chats.mjs";

const [client, url] = process.argv.slice(2);
const chat = await chats[client](url);
const call = (name, input) => chat.say(JSON.stringify([[name, input]]));

await call("order-lookup", { order: "A-1" });
assert.match(chat.lastResult(), /Lamp/);
assert.match(chat.answer(), /Lamp/);

await call("pickColour", {});
assert.match(chat.answer(), /teal/);
assert.equal(chat.picks, 1);

await call("update_state", { changes: { "km/h": 30 } });
assert.deepEqual(chat.state(), { gear: 2, "km/h": 30 });

await call("refund", { order: "A-1" });
await chat.approve(true);
assert.match(chat.lastResult(), /A-1/);
assert.match(chat.answer(), /A-1/);

await call("refund", { order: "A-2" });
await chat.approve(false);
assert.match(chat.answer(), /did not approve/);

await chat.say("Still there?");
assert.equal(chat.answer(), "Still there?");
assert.deepEqual(chat.state(), { gear: 2, "km/h": 30 });
assert.equal(chat.picks, 1);
