import { Game } from "./game.js";
import { Link } from "./link.js";
import { byId, setText, showProbabilities } from "./view.js";

const ARROWS = new Map([["left", "←"], ["right", "→"], ["feet", "↓"], ["hands", "↔"], ["tongue", "↑"], ["rest", "○"]]);
const PHASES = { ready: ["", "Get ready"], fixation: ["+", ""], pause: ["", ""], break: ["", "Take a break"] };

const link = new Link();
const game = new Game();
link.on("command", ({ label }) => game.command(label));

byId("fullscreen").onclick = () => document.documentElement.requestFullscreen();
addEventListener("keydown", ({ key }) => key === "f" && byId("fullscreen").click());

/** The big sign and the words under it, or null while the game is on. */
function prompt(status) {
  if (status.state === "paused") return ["‖", "Paused"];
  if (status.state === "idle") return ["", "Please wait for the operator"];
  if (status.state === "running") return link.decision?.probabilities ? null : ["", "Starting…"];
  if (status.calibration.state === "training") return ["", "Done. Please wait a moment"];
  const cue = link.newest.cue;
  if (status.calibration.state === "checking" || !cue) return PHASES.ready;
  return cue.class ? [ARROWS.get(cue.class.toLowerCase()) ?? "", cue.class] : (PHASES[cue.phase] ?? ["", ""]);
}

let lastFrame = 0;

function render(now) {
  const { status, trouble } = link;
  const shown = trouble ? null : prompt(status);
  const playing = !trouble && !shown;
  byId("trouble").hidden = !trouble;
  byId("prompt").hidden = !shown;
  byId("feedback").hidden = !playing;
  const calibration = status?.state === "calibrating" && status.calibration;
  Object.assign(byId("progress"), { hidden: !calibration, max: calibration?.total || 1, value: calibration?.trial || 0 });
  if (trouble) setText("trouble-title", trouble.title);
  if (shown) {
    setText("sign", shown[0]);
    setText("words", shown[1]);
  }
  if (playing) {
    game.setClasses(status.classes);
    game.advance(Math.min(0.1, (now - lastFrame) / 1000));
    game.draw(byId("game"));
    setText("task", `Imagine: ${game.target}`);
    setText("score", `Caught ${game.caught} of ${game.caught + game.dropped}`);
    showProbabilities(byId("probabilities"), status.classes, link.decision?.probabilities);
  }
  lastFrame = now;
  requestAnimationFrame(render);
}

requestAnimationFrame(render);
