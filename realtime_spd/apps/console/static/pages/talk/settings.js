// The communicator's first screen, on which a carer sets it up.

import { hasGrid } from "../../ui/meaning.js";
import { notice, noticesOf, showNotices } from "../../ui/notices.js";
import { byId, html, setText } from "../../ui/view.js";
import { voiceProblem, voicesFor } from "./voice.js";

const NOT_KEPT = "Nothing that is written is kept, as the participant has no name. A name can be given in the guide.";
const ONLY_THE_PAGE = "This computer cannot sound a call by itself, so after a reload a call may be silent.";

function offer(box, names) {
  if (String([...box.options].map(({ value }) => value)) === String(names)) return;
  box.replaceChildren(...names.map((name) => html("option", { value: name }, name)));
}

/** `own` are the page's notices. `byHand` and `byEeg` say in which ways items can be chosen. */
export function showSettings(link, view, own, { byHand, byEeg }) {
  const sound = [view && voiceProblem(view.language), view?.why_silent && `${ONLY_THE_PAGE} ${view.why_silent}`];
  const unsaid = sound.filter((text) => !own.some((each) => each.text === text));
  showNotices(byId("note"), noticesOf({ trouble: link.outage }, ...own, ...unsaid.map((text) => notice("warning", text))));
  setText("title", view?.named ? `Communicator for ${view.participant}` : "Communicator");
  setText("files", !view ? "" : view.folder ? `The text and the boards are in ${view.folder}` : NOT_KEPT);
  byId("setup").hidden = !link.status || hasGrid(link.status);
  byId("by-hand").disabled = !byHand;
  byId("start").disabled = !byEeg;
  if (!view) return;
  const voices = voicesFor(view.language).map(({ name }) => name);
  offer(byId("language"), view.languages);
  offer(byId("voice"), voices);
  byId("voice").disabled = byId("test-voice").disabled = !voices.length;
  const values = { language: view.language, pause: view.pause, voice: voices.includes(view.voice) ? view.voice : voices[0] };
  for (const [id, value] of Object.entries(values)) if (document.activeElement !== byId(id)) byId(id).value = value;
}

/** `adjust` is given each change that the carer makes. */
export function wireSettings(adjust) {
  for (const id of ["language", "voice"]) byId(id).onchange = ({ target }) => adjust({ [id]: target.value });
  byId("pause").onchange = ({ target }) => {
    if (target.reportValidity() && target.valueAsNumber) adjust({ pause: target.valueAsNumber });
  };
}
