// The address is the view, as in `?user=ana&query=party#tune`, so links, Back and reload all work.

import { state, update } from "./state.js";

// What is being looked at follows the admin from screen to screen. The rest belongs to one screen.
const SUBJECT = ["user", "query", "item"];
const PARAMETERS = [...SUBJECT, "days", "experiment"];

/** The address of the present view with these changes. */
export function href(changes) {
  const view = { ...state.view, ...changes };
  const names =
    view.screen === state.view.screen ? PARAMETERS : [...SUBJECT, ...Object.keys(changes)];
  const given = PARAMETERS.filter((name) => names.includes(name) && view[name]);
  const search = new URLSearchParams(given.map((name) => [name, view[name]]));
  return `${location.pathname}${given.length ? `?${search}` : ""}#${view.screen}`;
}

export function go(changes) {
  const [address, screen] = [href(changes), state.view.screen];
  // Asking for the same view again means "as it is now".
  if (address === href({})) update({ epoch: state.epoch + 1 });
  else history.pushState(null, "", address);
  read();
  if (state.view.screen !== screen) scrollTo(0, 0);
}

export function followAddress() {
  addEventListener("popstate", () => {
    update({ dialog: null });
    read();
  });
  read();
}

function read() {
  const search = new URLSearchParams(location.search);
  const view = Object.fromEntries(PARAMETERS.map((name) => [name, search.get(name)?.trim() ?? ""]));
  update({ view: { ...view, screen: location.hash.slice(1) || "try" }, typed: {}, picker: null });
}
