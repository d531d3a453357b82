// The form that says where each of an amplifier's channels sits on the head.

import { byId, html } from "../../ui/view.js";

/** Fill the form with the amplifier's channels. `act` sends a request, and says whether it was taken. */
export async function offerNames(link, act) {
  const { channels = [], assumed = false } = await link.request({ cmd: "channels" });
  const fields = channels.map(({ name, eeg }, at) => {
    const input = html("input", { value: name, required: "", autocomplete: "off", spellcheck: "false" });
    return { name, input, label: html("label", {}, `Channel ${at + 1}${eeg ? "" : ", not EEG"}`, input) };
  });
  byId("name-fields").replaceChildren(...fields.map(({ label }) => label));
  Object.assign(byId("names"), { hidden: !channels.length, open: assumed });
  byId("assumed").hidden = !assumed;
  byId("names").onsubmit = async (event) => {
    event.preventDefault();
    const changed = fields.map(({ name, input }) => [name, input.value.trim()]).filter(([was, now]) => was !== now);
    if (await act({ cmd: "rename", names: Object.fromEntries(changed) })) await offerNames(link, act);
  };
}
