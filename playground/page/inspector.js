// The events of the last run, with its timings, tokens and log lines.
import { byId, element, followEnd } from "./dom.js";

/** @typedef {import("./api.js").RunEvent} RunEvent */

// A long answer's further tokens are counted in one row, so that the page stays quick.
const MAX_DELTA_ROWS = 500;

const list = byId("events", HTMLOListElement);
followEnd(list);

/** @param {string} id @param {string | number} value */
const showFigure = (id, value) => void (byId(id, HTMLElement).textContent = String(value));
/** @param {number} time */
const milliseconds = (time) => `${time.toFixed(time < 100 ? 1 : 0)} ms`;

/**
 * A row's class, its title, and its gist.
 * @param {RunEvent} event
 * @returns {[string, string, string]}
 */
function summarise(event) {
  if (event.type === "CUSTOM" && event.name === "helix.log") {
    const { level, message } = event.value;
    if (message.startsWith("Denied: ")) return ["bad", "DENIED", message.slice("Denied: ".length)];
    return [{ WARN: "warn", ERROR: "bad" }[String(level)] ?? "log", `LOG ${level}`, message];
  }
  const gist = "delta" in event ? JSON.stringify(event.delta) : (event.toolCallName ?? event.stepName ?? event.message);
  return [event.type === "RUN_ERROR" ? "bad" : "", event.type, gist ?? ""];
}

/** Clears the panel, and gives the function that takes each event of the run that begins now. */
export function inspectRun() {
  const start = performance.now();
  const more = element("li", { className: "note" });
  let deltas = 0;
  list.replaceChildren();
  for (const id of ["first-token", "total", "tokens-in", "tokens-out"]) showFigure(id, "–");

  return (/** @type {RunEvent} */ event) => {
    const time = milliseconds(performance.now() - start);
    if (/_(CONTENT|ARGS)$/.test(event.type)) {
      if (deltas++ === 0) showFigure("first-token", time);
      if (deltas > MAX_DELTA_ROWS) {
        more.textContent = `and ${deltas - MAX_DELTA_ROWS} more deltas`;
        if (!more.isConnected) list.append(more);
        return;
      }
    }
    if (event.type === "RUN_FINISHED" || event.type === "RUN_ERROR") {
      /** @type {Record<string, number>[]} */
      const usage = event.usage ?? [];
      /** @param {string} field */
      const sum = (field) => (usage.length ? usage.reduce((total, model) => total + (model[field] ?? 0), 0) : "–");
      showFigure("total", time);
      showFigure("tokens-in", sum("inputTokens"));
      showFigure("tokens-out", sum("outputTokens"));
    }
    const [className, title, gist] = summarise(event);
    const summary = element("summary", {}, element("time", {}, time), element("b", {}, title), element("span", {}, gist));
    const details = element("details", {}, summary, element("pre", {}, JSON.stringify(event, null, 2)));
    list.append(element("li", { className }, details));
  };
}
