// The communicator's voice. Only voices on this machine are used, as the browser's others send the text to a server.

const NEEDS_A_CLICK = "The browser speaks only once someone has clicked on this page.";
const JOKES_AND_ROBOTS = /com\.apple\.(speech\.synthesis|eloquence)/;

const base = (code) => code.toLowerCase().split(/[-_]/)[0];

/** The voices for a language, the best first. Safari marks every voice as the default, its joke voices included. */
export function voicesFor(language) {
  const all = globalThis.speechSynthesis?.getVoices() ?? [];
  const fitting = all.filter((voice) => voice.localService && base(voice.lang) === base(language));
  const oneDefault = fitting.filter((voice) => voice.default).length === 1;
  const merit = (voice) => (oneDefault && voice.default ? 2 : JOKES_AND_ROBOTS.test(voice.voiceURI) ? 0 : 1);
  return fitting.sort((a, b) => merit(b) - merit(a));
}

/** Why nothing can be spoken, or null. */
export function voiceProblem(language) {
  if (voicesFor(language).length) return null;
  const remedy = /Linux.*Chrome/.test(globalThis.navigator?.userAgent)
    ? "Install speech-dispatcher, and start the browser with --enable-speech-dispatcher."
    : "Add one in the system's speech settings, and restart the browser.";
  return `No voice for the language "${language}" is installed, so nothing is spoken. ${remedy}`;
}

/** Speak with the voice of this name, or the best. `onFailure` is given the reason if nothing was heard. */
export function speak(text, { language, voice: name }, onFailure) {
  const voices = voicesFor(language);
  const voice = voices.find((each) => each.name === name) ?? voices[0];
  if (!voice) return onFailure(voiceProblem(language));
  // Voices spell out short words in capitals, such as US and IT.
  const utterance = new SpeechSynthesisUtterance(text.toLocaleLowerCase(base(voice.lang)));
  utterance.onerror = ({ error }) => {
    if (["canceled", "interrupted"].includes(error)) return; // The next text has taken its place.
    onFailure(`That was not spoken. ${error === "not-allowed" ? NEEDS_A_CLICK : `Try another voice (${error}).`}`);
  };
  speechSynthesis.cancel();
  speechSynthesis.speak(Object.assign(utterance, { voice, lang: voice.lang }));
}
