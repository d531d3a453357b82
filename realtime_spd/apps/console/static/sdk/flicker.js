// Flicker for SSVEP. Each frame's luminance comes from that frame's own timestamp, so any frequency under half the
// refresh rate works, and a dropped frame does not shift the phase.

import { pageFrames } from "./frames.js";
import { allowedContrast, isDim } from "./safety.js";

const DIM_MEAN = 0.04; // The eye sees ratios, so the dim stimulus's small swing is best seen about a dark grey.

/** At half the refresh rate or more, a target would flicker at another frequency, which may be another target's. */
export const canDraw = (hz) => !pageFrames.refreshHz || 2 * hz < pageFrames.refreshHz;

/**
 * From 0 (black) to 1 (white): a sine about mid-grey. Its Michelson contrast is `contrast`, or less if the person has
 * set less. It is a steady grey until the warning is accepted, and while the screen is too slow for this frequency.
 */
export function luminance(hz, frameMs, contrast = 1) {
  pageFrames.push(frameMs);
  const drawn = canDraw(hz) ? Math.min(contrast, allowedContrast()) : 0;
  return (isDim() ? DIM_MEAN : 0.5) + 0.5 * drawn * Math.sin((2 * Math.PI * hz * frameMs) / 1000);
}

/** The CSS grey that gives a luminance. Without sRGB's curve the light would not be a sine. */
export function grey(level) {
  const value = Math.round(255 * (level <= 0.0031308 ? 12.92 * level : 1.055 * level ** (1 / 2.4) - 0.055));
  return `rgb(${value}, ${value}, ${value})`;
}

/** Call this in every animation frame, with that frame's timestamp. A `contrast` of 0 is a steady grey. */
export function flicker(element, hz, frameMs, contrast = 1) {
  element.style.backgroundColor = grey(luminance(hz, frameMs, contrast));
}
