// The whole page: the header, the screen that the address names, and what floats over it.

import { h } from "../dom.js";
import { refreshLive, runningExperiment } from "../model/live.js";
import { signOut } from "../model/session.js";
import { state } from "../model/state.js";
import { button, link } from "../parts/controls.js";
import { empty, problem } from "../parts/layout.js";
import { dialog, notice } from "../parts/prompts.js";
import { experimentScreen } from "./experiment.js";
import { healthScreen } from "./health.js";
import { queriesScreen } from "./queries.js";
import { signInScreen } from "./sign-in.js";
import { tryScreen } from "./try.js";
import { tuneScreen } from "./tune/screen.js";
import { userScreen } from "./user.js";

const SCREENS = [
  { name: "try", title: "Try", describe: tryScreen },
  { name: "tune", title: "Tune", describe: tuneScreen, badge: () => state.work.draft && "draft" },
  { name: "queries", title: "Queries", describe: queriesScreen },
  { name: "user", title: "User", describe: userScreen },
  {
    name: "experiment",
    title: "Experiment",
    describe: experimentScreen,
    badge: () => runningExperiment() && "running",
  },
  { name: "health", title: "Health", describe: healthScreen },
];

const currentScreen = () => SCREENS.find(({ name }) => name === state.view.screen) ?? SCREENS[0];

export const pageTitle = () => `${state.session ? currentScreen().title : "Sign in"} · ddrerank`;

export function page() {
  if (!state.session)
    return [h("header", {}, h("strong", {}, "ddrerank")), h("main", {}, signInScreen())];
  const { name, describe } = currentScreen();
  const content = state.live ? describe() : !state.liveError && empty("Loading…");
  return [
    header(),
    h("main", { key: name }, content),
    state.dialog && dialog(state.dialog),
    state.notice && notice(state.notice),
  ];
}

function header() {
  const { admin, has_token, links } = state.session;
  const tab = (screen) => {
    const badge = screen.badge?.();
    const content = [screen.title, badge && [" ", h("span.badge", {}, badge)]];
    return link({ screen: screen.name }, content, {
      "aria-current": screen === currentScreen() && "page",
    });
  };
  const others = Object.entries(links).map(([label, href]) => h("a", { href }, label));
  const who = has_token
    ? [`Signed in as ${admin}`, button("Sign out", signOut)]
    : "No token is set";
  return h(
    "header",
    { class: state.liveError && "pinned" },
    h("strong", {}, "ddrerank"),
    h("nav", { "aria-label": "Screens" }, SCREENS.map(tab), others),
    h("div.who", {}, who),
    state.liveError && problem(state.liveError, " ", button("Try again", refreshLive)),
  );
}
