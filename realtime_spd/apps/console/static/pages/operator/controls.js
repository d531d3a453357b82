// The operator's forms and buttons, and the questions that the service asks.

import { isCalibrating, isPaused } from "../../ui/meaning.js";
import { byId, html, setText } from "../../ui/view.js";
import { linkReport, savedAs } from "./summary.js";

const LIST_EVERY_MS = 2000;

/** Leaves an unchanged list alone, as rebuilding would close it under the pointer. */
function offer(id, names, first = [], textOf = (name) => name) {
  const box = byId(id);
  const chosen = box.value;
  if (JSON.stringify([...box.options].slice(first.length).map(({ value }) => value)) === JSON.stringify(names)) return;
  box.replaceChildren(...first, ...names.map((name) => html("option", { value: name }, textOf(name))));
  if (names.includes(chosen)) box.value = chosen;
}

export class Controls {
  #link;
  #reports = {};
  #modelChosen = false;
  #modePending = false;
  #busy = new Set();

  constructor(link) {
    this.#link = link;
    this.#wire();
    link.onChange(
      (status) => status.participant,
      (status, first) => {
        // A name left in the field would switch back to that participant at the next calibration.
        if (!first) byId("participant").value = status.participant;
        setText("reply", "");
      },
    );
    link.onChange(
      (status) => [status.participant, status.model, status.in_use?.name, status.calibration?.model],
      () => {
        // A choice that was made before this model came would lead back to an older one.
        this.#modelChosen = false;
        byId("start-from").value = "";
        this.#refreshLists();
      },
    );
    setInterval(() => link.status && this.#refreshLists(), LIST_EVERY_MS);
  }

  render() {
    const { status } = this.#link;
    const calibrating = isCalibrating(status);
    this.#followStatus(status);
    const enabled = {
      switch: status && !calibrating,
      calibrate: status && !calibrating && byId("protocols").value,
      finish: status?.calibration?.state === "cueing" && !status.calibration.awaits_start,
      cancel: calibrating,
      load: status && byId("models").value,
      revert: status && !calibrating && byId("visits").value,
      save: status?.model,
      mode: status?.model,
      reset: status?.model,
      pause: status,
      play: status?.state === "running",
    };
    for (const [id, on] of Object.entries(enabled)) byId(id).disabled = !on;
    byId("finish").hidden = byId("cancel").hidden = !calibrating;
    setText("pause", isPaused(status) ? "Resume" : "Pause");
    this.#showOffers(status);
  }

  /** The boxes show what is in use, unless the operator is choosing something else. */
  #followStatus(status) {
    byId("participant").placeholder = status?.participant ?? "";
    const mode = status?.adaptation?.mode ?? "";
    if (!this.#modePending && byId("mode").value !== mode) byId("mode").value = mode;
    const names = [...byId("models").options].map(({ value }) => value);
    const shown = names.includes(status?.in_use?.name) ? status.in_use.name : "";
    if (!this.#modelChosen && byId("models").value !== shown) byId("models").value = shown;
    linkReport("chosen-report", Object.hasOwn(this.#reports, byId("models").value) && byId("models").value);
  }

  #showOffers(status) {
    const { calibration, unfinished, other_amplifier: other } = status ?? {};
    const { name } = savedAs(calibration);
    const heldBack = calibration?.awaits_choice;
    const offers = {
      "offer-start":
        calibration?.awaits_start &&
        "The calibration waits. Start it when the participant has read the instruction, or let them start it.",
      "offer-screen":
        calibration?.waits_for === "screen" &&
        !status.display &&
        "The calibration waits for the participant's page to show the stimulus.",
      "offer-model":
        heldBack &&
        `The new model, ${name}, did no better than chance. It is saved, and the one in use stays unless you replace it.`,
      "offer-recover":
        unfinished &&
        `A calibration of ${unfinished.participant} was cut short after ${unfinished.trials} of ${unfinished.total} trials.`,
      "offer-amplifier":
        other && `Another amplifier is there: ${other}. Take it only if it is on ${status.participant}'s head.`,
    };
    for (const [id, text] of Object.entries(offers)) {
      byId(id).hidden = !text;
      setText(byId(id).firstElementChild, text || "");
    }
    linkReport("held-report", heldBack && Object.hasOwn(this.#reports, name) && name);
  }

  #wire() {
    const typed = () => byId("participant").value.trim();
    const load = (name) => this.#act({ cmd: "load", name }, () => `Loaded ${name}.`);
    const submits = {
      "participant-form": () => this.#act({ cmd: "participant", name: typed(), resume: true }),
      "model-form": () => load(byId("models").value),
      "visit-form": () => {
        const [{ value, text }] = byId("visits").selectedOptions;
        this.#act({ cmd: "revert", visit: value }, () => `The model is as it was before the visit of ${text}.`);
      },
      "calibrate-form": () => {
        const choices = {
          protocol: byId("protocols").value,
          participant: typed() || null,
          start_from: byId("start-from").value || null,
        };
        this.#act({ cmd: "calibrate", ...choices, wait: true, keep_better: true, needs_screen: true }, () => {
          byId("start-from").value = "";
          return "";
        });
      },
    };
    for (const [id, handler] of Object.entries(submits)) {
      byId(id).onsubmit = (event) => {
        event.preventDefault();
        handler();
      };
    }
    // The second click of a double click would act on whatever the first has brought up.
    const dropSecondClick = (event) => {
      if (event.detail < 2 || !event.target.closest("button")) return;
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener("click", dropSecondClick, { capture: true });
    for (const cmd of ["finish", "cancel", "reset", "start", "keep", "amplifier", "play"])
      byId(cmd).onclick = () => this.#act({ cmd });
    const recover = (discard) => this.#act({ cmd: "recover", discard, recording: this.#link.status?.unfinished?.recording });
    byId("recover").onclick = () => recover(false);
    byId("discard").onclick = () => recover(true);
    byId("own-stimulus").onclick = () => this.#act({ cmd: "start", own_stimulus: true });
    byId("save").onclick = () => this.#act({ cmd: "save" }, ({ name }) => `Saved as ${name}.`);
    byId("pause").onclick = () => this.#act({ cmd: isPaused(this.#link.status) ? "resume" : "pause" });
    byId("use-new").onclick = () => load(savedAs(this.#link.status?.calibration).name);
    byId("models").onchange = () => (this.#modelChosen = true);
    byId("mode").onchange = async () => {
      this.#modePending = true;
      await this.#act({ cmd: "adapt", mode: byId("mode").value });
      this.#modePending = false;
    };
  }

  async #act(request, describe = () => "") {
    const key = JSON.stringify(request);
    if (this.#busy.has(key)) return;
    this.#busy.add(key);
    const reply = await this.#link.request(request);
    this.#busy.delete(key);
    setText("reply", reply.ok ? describe(reply) : `✕ ${reply.error}`);
    byId("reply").classList.toggle("faulty", !reply.ok);
    await this.#refreshLists();
  }

  async #refreshLists() {
    const reply = await this.#link.request({ cmd: "list" });
    if (!reply.ok) return;
    this.#reports = reply.reports ?? {};
    offer("participants", reply.participants);
    offer("protocols", reply.protocols);
    const models = [...new Set([...reply.models, ...(reply.shared ?? [])])];
    offer("models", models, [html("option", { value: "" }, "Choose a model")]);
    offer("start-from", models, [html("option", { value: "" }, "No earlier model")]);
    const began = new Map((reply.visits ?? []).map(({ name, began }) => [name, new Date(began).toLocaleString()]));
    offer("visits", [...began.keys()], [], (name) => began.get(name));
  }
}
