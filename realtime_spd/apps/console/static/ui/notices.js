// Notices: a list for the operator, and one steady sentence for the participant.
// A notice has a `severity`, a `text` and perhaps a `remedy`. It has `plain` words if it concerns the participant.

import { html, setChildren } from "./view.js";

const SIGNS = { error: "✕", warning: "⚠", info: "ℹ", good: "✓" };
const STEADY_MS = 3000;

const rank = ({ severity }) => Object.keys(SIGNS).indexOf(severity);

/** A notice that the page words itself, or null if there is no text. */
export const notice = (severity, text) => (text ? { severity, text, plain: text } : null);

/** The link's trouble, the service's alerts and the page's `own`, worst first, and each thing said once. */
export function noticesOf({ status, trouble }, ...own) {
  const alerts = status?.alerts ?? [];
  const says = (alert, text) => text && `${alert.text} ${alert.remedy}`.includes(text);
  const same = alerts.find((alert) => says(alert, trouble?.text));
  const first = trouble?.severity && { ...trouble, ...same, severity: "error", plain: same?.plain ?? trouble.plain };
  const others = own.filter((each) => each && ![first, ...alerts].some((alert) => alert && says(alert, each.text)));
  return [first, ...others, ...alerts.filter((alert) => alert !== same)].filter(Boolean).sort((a, b) => rank(a) - rank(b));
}

export function showNotices(list, notices) {
  const worded = notices.filter(({ text }) => text);
  setChildren(
    list,
    ...worded.map(({ severity, text, remedy = "" }) =>
      html("li", { class: severity, "data-sign": SIGNS[severity] }, text, " ", html("span", { class: "remedy" }, remedy)),
    ),
  );
}

/** Keeps the participant's one message from coming and going, or from taking turns with another. */
export class SteadyMessage {
  #shown = null;
  #seenMs = -Infinity;

  /** The `plain` words to show. They stay until they have been untrue for a while, or something worse has come. */
  of(notices, nowMs = performance.now()) {
    const worst = notices.find(({ plain }) => plain) ?? null;
    const lapsed = nowMs - this.#seenMs > STEADY_MS;
    if (!this.#shown || lapsed || (worst && rank(worst) < rank(this.#shown))) this.#shown = worst;
    if (worst && worst.plain === this.#shown.plain) this.#seenMs = nowMs;
    return this.#shown?.plain ?? "";
  }
}
