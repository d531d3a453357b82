// The communicator's user cannot click, so their consent to flicker outlasts a reload and a restart of the program.
// It ends when they stop the flicker, when the participant changes, and when no page has been open for a while.

const KEY = "realtime-spd consent";
const VISIT_ENDS_MS = 30 * 60 * 1000;

/** Who a status or the communicator's view is about. Someone with no name is known only for one visit. */
export const personOf = ({ participant, named, visit }) => JSON.stringify([participant, named || visit]);

function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // The browser forbids storage.
  }
}

/** Call this again and again while the page is open, so that the consent does not lapse. */
export const keepConsent = (status) =>
  stored((storage) => storage.setItem(KEY, JSON.stringify({ person: personOf(status), ms: Date.now() })));

export const endConsent = () => stored((storage) => storage.removeItem(KEY));

export function hasConsent(status) {
  const consent = stored((storage) => JSON.parse(storage.getItem(KEY)));
  return consent?.person === personOf(status) && Date.now() - consent.ms < VISIT_ENDS_MS;
}
