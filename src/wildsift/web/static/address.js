// The view in the page's address, as in `#events?camera=north&event=…`, for Back and reload.

let followed = location.hash;

/** The page has set out to show the present address. */
export function followAddress() {
  followed = location.hash;
}

export function readAddress() {
  const [, view, query] = /^#?([^?]*)\??(.*)$/.exec(location.hash);
  return { view, settings: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * Change some settings of `view`, if it is still the one on show; null removes one.
 * Back returns to the address before a `step`.
 */
export function writeAddress(view, changes, step = false) {
  const now = readAddress();
  // After Back, an answer may come before the page has heard of the new address.
  if (now.view !== view || location.hash !== followed) return;
  const settings = Object.entries({ ...now.settings, ...changes }).filter(([, value]) => value);
  const hash = settings.length ? `#${view}?${new URLSearchParams(settings)}` : `#${view}`;
  if (hash !== location.hash) history[step ? "pushState" : "replaceState"](null, "", hash);
  followAddress();
}
