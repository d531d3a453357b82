// The timing check. The patch is drawn and marked as any stimulus is, and the console measures when it lit up.

import { pageFrames } from "/frames.js";
import { Safety } from "/safety.js";
import { Link } from "../../ui/link.js";
import { notice, noticesOf, showNotices } from "../../ui/notices.js";
import { byId, html, setText } from "../../ui/view.js";

// Each light and each dark lasts a random time, so that a flash cannot be taken for its neighbour.
const [SHORTEST_MS, LONGEST_MS] = [60, 140];
const LEAD_MS = 700; // The console must be gathering before the first flash.
const SEVERITIES = { good: "good", doubtful: "warning", poor: "error" };

const query = new URLSearchParams(location.search);
const seconds = Number(query.get("seconds")) || 20;
const FOR_COMMAND = query.has("command"); // `realtime-spd timing` measures, and ends as soon as it has.
const link = new Link();
const safety = new Safety(byId("safety"));
let wanted = false;
let run = null;
let failure = null;

async function measure() {
  [wanted, failure, byId("result").hidden] = [false, null, true];
  const beginMs = performance.now() + LEAD_MS;
  run = { nextMs: beginMs, endMs: beginMs + 1000 * seconds };
  if (FOR_COMMAND) return;
  const check = { channel: byId("channel").value, seconds, refresh_hz: pageFrames.refreshHz };
  try {
    const result = await (await fetch("/timing/measure", { method: "POST", body: JSON.stringify(check) })).json();
    if (result.error) failure ??= result.error;
    else showResult(result);
  } catch {
    failure = "The measurement was cut short. Try it again.";
  }
  run = null;
}

function showResult({ summary, verdicts, causes, plot }) {
  setText("summary", summary);
  const graded = Object.values(verdicts).map(({ title, grade, text }) => notice(SEVERITIES[grade], `${title}: ${text}`));
  showNotices(byId("verdicts"), [...graded, ...causes.map((cause) => notice("info", cause))]);
  byId("plot").src = plot;
  byId("result").hidden = false;
}

function drawPatch(frameMs) {
  const { classList } = byId("patch");
  const flashing = run && safety.allowed && frameMs < run.endMs;
  if (flashing ? frameMs < run.nextMs : !classList.contains("lit")) return;
  const marker = classList.toggle("lit") ? "patch:on" : "patch:off";
  link.mark(marker, frameMs).then(({ ok, error }) => ok || (failure = error));
  if (run) run.nextMs = frameMs + SHORTEST_MS + Math.random() * (LONGEST_MS - SHORTEST_MS);
}

function render(frameMs) {
  requestAnimationFrame(render);
  pageFrames.push(frameMs);
  if (wanted && safety.allowed && link.synchronized && pageFrames.refreshHz) measure();
  drawPatch(frameMs);
  if (FOR_COMMAND && run && frameMs > run.endMs) {
    byId("safety").hidden = byId("measure").disabled = true;
    return showNotices(byId("notice"), [notice("good", "Done. The result is in the terminal.")]);
  }
  byId("safety").hidden = !wanted && !run;
  byId("measure").disabled = Boolean(wanted || run || link.outage);
  const own = [notice("error", failure), notice("info", run && "Measuring. Keep this page in view.")];
  showNotices(byId("notice"), noticesOf({ trouble: link.outage }, ...own));
}

link.onChange(
  ({ stream, state }) => [stream, state],
  async () => {
    const { channels = [] } = await link.request({ cmd: "channels" });
    const chosen = (byId("channel").value || query.get("channel"))?.toLowerCase();
    const spareFirst = channels.sort((a, b) => a.eeg - b.eeg);
    const option = ({ name }) => Object.assign(html("option", { value: name }, name), { selected: name.toLowerCase() === chosen });
    byId("channel").replaceChildren(...spareFirst.map(option));
  },
);
document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  wanted = true;
  if (!safety.allowed) safety.reset();
};
safety.addEventListener("decline", () => (wanted = false));
setText("seconds", String(seconds));
byId("channel").disabled = FOR_COMMAND;
link.synchronize();
requestAnimationFrame(render);
