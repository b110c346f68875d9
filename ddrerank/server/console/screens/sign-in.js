// What is shown until the server has said who the admin is.

import { h } from "../dom.js";
import { openSession, signIn } from "../model/session.js";
import { state, update } from "../model/state.js";
import { button, field, form } from "../parts/controls.js";
import { card, empty, hint, problem } from "../parts/layout.js";

export function signInScreen() {
  if (!state.signIn) return empty("Loading…");
  const { error, isRefused } = state.signIn;
  if (error) return problem(error, " ", button("Try again", openSession));
  const input = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    value: state.typed.token ?? "",
    oninput: ({ target }) => update({ typed: { token: target.value } }),
    mounted: (element) => element.focus(),
  });
  const content = card(
    "Sign in",
    form("Sign in", () => signIn(state.typed.token), field("Your admin token", input)),
    isRefused && problem("That token was not accepted."),
    hint("It is the server's DDRERANK_ADMIN_TOKENS__<NAME>, and is kept for this tab only."),
  );
  return h("div.narrow", {}, content);
}
