// Each electrode's last seconds beside its spectrum. The service works them out only when this asks.

const ASK_EVERY_MS = 330;
const [LOWEST_ROW, HIGHEST_ROW, USUAL_HEIGHT] = [19, 30, 300];
const [NAME_WIDTH, AXIS_HEIGHT] = [95, 18];
const DECIBEL_RANGE = 50;
const MAINS_HZ = [50, 60];

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

export class Traces {
  #link;
  #canvas;
  #inView = false;

  constructor(link, canvas) {
    [this.#link, this.#canvas] = [link, canvas];
    new IntersectionObserver((seen) => (this.#inView = seen.at(-1).isIntersecting)).observe(canvas);
    this.#follow();
  }

  async #follow() {
    for (;;) {
      if (this.#inView && !document.hidden) this.#draw(this.#link.outage ? {} : await this.#link.request({ cmd: "traces" }));
      await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
    }
  }

  #draw({ channels = [], frequencies, seconds }) {
    const canvas = this.#canvas;
    if (!channels.length && canvas.dataset.channels === "0") return;
    const rowHeight = Math.max(LOWEST_ROW, Math.min(HIGHEST_ROW, Math.floor(USUAL_HEIGHT / channels.length)));
    const [width, height] = [canvas.clientWidth, Math.max(2, channels.length) * rowHeight + AXIS_HEIGHT];
    canvas.style.height = `${height}px`;
    canvas.dataset.channels = channels.length;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", fillStyle: colour("--quiet") });
    if (!channels.length) return pen.fillText("No signal to show", 0, rowHeight);

    // All rows share one scale, so that a bad electrode stands out.
    const reach = 4 * (median(channels.map(({ electrode }) => electrode.amplitude)) || 10);
    const top = 12 + median(channels.map(({ spectrum }) => Math.max(...spectrum)));
    const spectrumLeft = NAME_WIDTH + 0.72 * (width - NAME_WIDTH);
    const across = (hertz) => spectrumLeft + (hertz / frequencies.at(-1)) * (width - spectrumLeft);
    const bottom = height - AXIS_HEIGHT;
    pen.fillText(`${seconds.toFixed(0)} s; a row is ±${Number(reach.toPrecision(2))} µV`, NAME_WIDTH, bottom + 10);
    let labelled = Infinity; // The left end of the last label. One that would run into it is left out.
    for (const hertz of [10, 30, ...MAINS_HZ].filter((each) => each < frequencies.at(-1)).reverse()) {
      pen.fillStyle = colour(MAINS_HZ.includes(hertz) ? "--warn" : "--quiet");
      const [label, left] = [hertz === MAINS_HZ[0] ? "hum" : `${hertz} Hz`, across(hertz) - 10];
      if (hertz !== MAINS_HZ[1] && left + pen.measureText(label).width + 4 < labelled)
        pen.fillText(label, (labelled = left), bottom + 10);
      pen.globalAlpha = 0.25;
      pen.fillRect(across(hertz), 0, 1, bottom);
      pen.globalAlpha = 1;
    }
    channels.forEach(({ electrode: { name, fault, hums }, low, high, spectrum }, row) => {
      const y = (share) => (row + 0.5 - Math.max(-0.5, Math.min(0.5, share))) * rowHeight;
      pen.fillStyle = pen.strokeStyle = colour(fault ? "--bad" : hums ? "--warn" : "--text");
      pen.fillText(fault ? `✕ ${name} ${fault}` : hums ? `~ ${name} hum` : name, 0, y(0), NAME_WIDTH - 6);
      pen.beginPath();
      low.forEach((least, column) => {
        if (least === null) return;
        const x = NAME_WIDTH + (column / low.length) * (spectrumLeft - NAME_WIDTH - 14);
        pen[column && low[column - 1] !== null ? "lineTo" : "moveTo"](x, y(least / reach / 2));
        pen.lineTo(x, y(high[column] / reach / 2));
      });
      spectrum.forEach((decibels, bin) =>
        pen[bin ? "lineTo" : "moveTo"](across(frequencies[bin]), y(0.5 + (decibels - top) / DECIBEL_RANGE)),
      );
      pen.stroke();
    });
  }
}
