import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "./support.js";

const { speak, voicesFor } = await load("pages/talk/voice.js");
const { endConsent, hasConsent, keepConsent } = await load("ui/consent.js");

const voice = (name, more) => ({ name, voiceURI: name, lang: "en-US", localService: true, default: false, ...more });

/** A browser with these voices. Gives the list of what it is asked to speak. */
function browserWith(...voices) {
  const spoken = [];
  globalThis.speechSynthesis = { getVoices: () => voices, cancel() {}, speak: (each) => spoken.push(each) };
  globalThis.SpeechSynthesisUtterance = class {
    constructor(text) {
      this.text = text;
    }
  };
  return spoken;
}

test("the system's default voice is best, except in Safari, where every voice is the default", () => {
  browserWith(voice("online", { localService: false }), voice("first"), voice("usual", { default: true }));
  assert.deepEqual(voicesFor("en").map(({ name }) => name), ["usual", "first"]);
  const names = ["com.apple.speech.synthesis.voice.BadNews", "com.apple.voice.compact.en-US.Samantha"];
  browserWith(...names.map((name) => voice(name, { default: true })));
  assert.equal(voicesFor("en")[0].name, names[1]);
});

test("the chosen voice speaks, and a failure is reported, unless the next text caused it", () => {
  const [spoken, reasons] = [browserWith(voice("first"), voice("chosen")), []];
  const report = (reason) => reasons.push(reason);
  speak("HELP US", { language: "en", voice: "chosen" }, report);
  assert.deepEqual([spoken[0].text, spoken[0].voice.name], ["help us", "chosen"]);
  for (const error of ["interrupted", "not-allowed", "synthesis-failed"]) spoken[0].onerror({ error });
  speak("HALLO", { language: "de" }, report);
  assert.equal(reasons.length, 3);
  [/clicked/, /another voice/, /No voice for the language "de"/].forEach((words, at) => assert.match(reasons[at], words));
});

test("Chrome on Linux is told how to get voices", () => {
  browserWith();
  const userAgent = "Mozilla/5.0 (X11; Linux x86_64) Chrome/140.0";
  Object.defineProperty(globalThis, "navigator", { value: { userAgent } });
  assert.match(speak("a", { language: "en" }, String), /--enable-speech-dispatcher/);
});

test("consent is one person's, outlasts a restart only for a named one, and lapses", (context) => {
  const items = new Map();
  const storage = { getItem: (key) => items.get(key) ?? null, setItem: items.set.bind(items), removeItem: items.delete.bind(items) };
  Object.defineProperty(globalThis, "localStorage", { value: storage });
  const [ada, unnamed] = [{ participant: "Ada", named: true, visit: "1" }, { participant: "anonymous", visit: "1" }];
  keepConsent(unnamed);
  assert.deepEqual([unnamed, { ...unnamed, visit: "2" }, ada].map(hasConsent), [true, false, false]);
  keepConsent(ada);
  assert.deepEqual([{ ...ada, visit: "2" }, { ...ada, participant: "Bo" }].map(hasConsent), [true, false]);
  endConsent();
  assert.ok(!hasConsent(ada));
  keepConsent(ada);
  const later = Date.now() + 31 * 60 * 1000;
  context.mock.method(Date, "now", () => later);
  assert.ok(!hasConsent(ada));
});
