// What the scripts share. Their arguments are the URL under test and that of the model's controls.
import { setTimeout as sleep } from "node:timers/promises";

export const [url, controls] = process.argv.slice(2);

/** Generous, since tests share a busy machine. */
export const PATIENCE = 120_000;

export const UNICODE = 'naïve 日本語 🧭 "q" \\ \t\u0085\u2028\u2029\r\n\ndata: [DONE]\n\nend';

export const PICK_COLOUR = { name: "pickColour", description: "Picks a colour.", parameters: { type: "object" } };

export async function eventually(holds) {
  for (const start = Date.now(); !(await holds()); await sleep(20)) {
    if (Date.now() - start > PATIENCE) throw new Error(`Waited in vain for ${holds}`);
  }
}

/** Ends the model's pause. */
export const goOn = () => fetch(`${controls}/go-on`);

export const modelStops = () => eventually(async () => (await (await fetch(`${controls}/open`)).text()) === "0");
