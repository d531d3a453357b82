// The text on the communicator's page. Losing its beginning unseen could turn "do not give me" into "give me".

import { byId, setText } from "../../ui/view.js";

const SCALES = [2, 1.35, 1, 0.8];

/** The largest letters in which all of it fits. If none does, its end is shown, with a mark and a way to scroll up. */
function fit() {
  const sheet = byId("sheet");
  const fits = SCALES.some((scale) => {
    sheet.style.setProperty("--scale", scale);
    return sheet.scrollHeight <= sheet.clientHeight + 1;
  });
  byId("earlier").hidden = fits;
  sheet.scrollTop = sheet.scrollHeight;
}

export function showText(text) {
  if (byId("line").textContent === text) return;
  setText("line", text);
  fit();
}

new ResizeObserver(fit).observe(byId("paper"));
