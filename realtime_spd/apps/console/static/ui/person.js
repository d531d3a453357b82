// The question whether the person in the cap is the one whose model is loaded. Every page may be the only one open.

import { html, setText } from "./view.js";

/** Adds the question to `parent`. `onOther` is called once the service has been told that it is someone else. */
export function askAboutPerson(link, parent, onOther = () => {}) {
  const answer = (text, same) =>
    Object.assign(html("button", {}, text), {
      onclick: async () => (await link.request({ cmd: "person", same })).ok && !same && onOther(),
    });
  const [words, yes] = [html("p"), answer("Yes, the same person", true)];
  const question = html("div", { id: "offer-person", class: "offer", role: "alert", hidden: "" }, words, yes);
  question.append(answer("No, someone else", false));
  parent.prepend(question);
  link.on("status", ({ asks_same_person: asks, participant }) => {
    question.hidden = !asks;
    setText(words, `The signal does not look like ${participant}'s. Is ${participant} wearing the cap?`);
  });
  link.on("lost", () => (question.hidden = true));
}
