// The communicator's voice and its call for attention.

const CHIME_EVERY_MS = 1500;

/** Only voices on this machine are used. The browser's others would send the text to a server. */
function voiceFor(language) {
  const base = (code) => code.toLowerCase().split(/[-_]/)[0];
  const fitting = (window.speechSynthesis?.getVoices() ?? []).filter(
    (voice) => voice.localService && base(voice.lang) === base(language),
  );
  return fitting.find((voice) => voice.default) ?? fitting[0];
}

/** Why nothing can be spoken, or null. */
export const voiceProblem = (language) =>
  voiceFor(language)
    ? null
    : `No voice for the language "${language}" is installed, so nothing is spoken. ` +
      "Add one in the system's speech settings, and restart the browser.";

/** False if there is no voice. */
export function speak(text, language) {
  const voice = voiceFor(language);
  if (!voice) return false;
  // Voices spell out short words in capitals, such as US and IT.
  const utterance = new SpeechSynthesisUtterance(text.toLocaleLowerCase(voice.lang.replace("_", "-")));
  speechSynthesis.cancel();
  speechSynthesis.speak(Object.assign(utterance, { voice, lang: voice.lang }));
  return true;
}

export class Alarm {
  #audio = null;
  #timer = null;

  /** A browser lets a page make sound only after a click, so call this at one. */
  unlock() {
    (this.#audio ??= new AudioContext()).resume();
  }

  set ringing(on) {
    if (on === (this.#timer !== null)) return;
    clearInterval(this.#timer);
    this.#timer = on ? setInterval(() => this.#chime(), CHIME_EVERY_MS) : null;
    if (on) this.#chime();
  }

  #chime() {
    if (!this.#audio) return;
    [880, 660].forEach((frequency, note) => {
      const start = this.#audio.currentTime + 0.4 * note;
      const [tone, volume] = [new OscillatorNode(this.#audio, { frequency }), new GainNode(this.#audio)];
      volume.gain.setValueAtTime(0.9, start).exponentialRampToValueAtTime(0.01, start + 0.7);
      tone.connect(volume).connect(this.#audio.destination);
      tone.start(start);
      tone.stop(start + 0.7);
    });
  }
}
