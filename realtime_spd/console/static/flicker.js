// Flicker for SSVEP. Each frame's luminance comes from that frame's own timestamp, so any frequency under half the
// refresh rate works, and a dropped frame does not shift the phase.

/** From 0 (black) to 1 (white): a sine about mid-grey, whose Michelson contrast is `contrast`. */
export const luminance = (hz, frameMs, contrast = 1) =>
  0.5 + 0.5 * contrast * Math.sin((2 * Math.PI * hz * frameMs) / 1000);

/** The CSS grey that gives a luminance. Without sRGB's curve the light would not be a sine. */
export function grey(level) {
  const value = Math.round(255 * (level <= 0.0031308 ? 12.92 * level : 1.055 * level ** (1 / 2.4) - 0.055));
  return `rgb(${value}, ${value}, ${value})`;
}

/** Call this in every animation frame, with that frame's timestamp. A `contrast` of 0 is a steady grey. */
export function flicker(element, hz, frameMs, contrast = 1) {
  element.style.backgroundColor = grey(luminance(hz, frameMs, contrast));
}
