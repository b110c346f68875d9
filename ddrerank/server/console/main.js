// Shows the screen that the address names.

import { h } from "./dom.js";
import { experimentScreen } from "./experiment.js";
import { healthScreen } from "./health.js";
import { tryScreen } from "./try.js";
import { tuneScreen } from "./tune.js";
import { userScreen } from "./user.js";

const SCREENS = {
  Try: tryScreen,
  Tune: tuneScreen,
  User: userScreen,
  Experiment: experimentScreen,
  Health: healthScreen,
};

function show() {
  const hash = (name) => `#${name.toLowerCase()}`;
  const names = Object.keys(SCREENS);
  const current = names.find((name) => hash(name) === location.hash) ?? names[0];
  const link = (name) => h("a", { href: hash(name), ariaCurrent: name === current ? "page" : null }, name);
  const main = document.querySelector("main");
  document.title = `${current} · ddrerank`;
  document.querySelector("nav").replaceChildren(...names.map(link));
  main.replaceChildren(h("div", {}, SCREENS[current]()));
  main.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("[name=query]")?.focus();
  }
});
show();
