// The console is one loop: an event changes the state, and the page is drawn again from it.
//
//   model/    the state, and all that changes it
//   screens/  functions from the state to what the page should hold
//   parts/    pieces that several screens use

import { drawer } from "./dom.js";
import { followAddress } from "./model/address.js";
import { watchLive } from "./model/live.js";
import { keepingWantedReplies } from "./model/replies.js";
import { openSession } from "./model/session.js";
import { onUpdate, state, update } from "./model/state.js";
import { guardWork } from "./model/work.js";
import { page, pageTitle } from "./screens/page.js";

const draw = drawer(document.querySelector("#console"));

onUpdate(() => {
  draw(keepingWantedReplies(page));
  document.title = pageTitle();
  const wanted = state.focus && document.getElementById(state.focus);
  if (wanted) {
    wanted.focus();
    update({ focus: null });
  }
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("query")?.focus();
  }
});

followAddress();
guardWork();
watchLive();
openSession();
