// The call for attention, as the page sounds it. The console sounds it too, since either of them may be silenced.

const CHIME_EVERY_MS = 1500;

export class Alarm {
  #audio = new AudioContext();
  #timer = null;

  /** A browser may keep a page silent until its first click or key. */
  constructor() {
    for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => this.#audio.resume());
  }

  get audible() {
    return this.#audio.state === "running";
  }

  set ringing(on) {
    if (on === (this.#timer !== null)) return;
    clearInterval(this.#timer);
    this.#timer = on ? setInterval(() => this.#chime(), CHIME_EVERY_MS) : null;
    if (on) this.#chime();
  }

  #chime() {
    if (!this.audible) return;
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
