// Try: one person's search as they get it, beside the order of the text alone.

import { h } from "../dom.js";
import { reply } from "../model/replies.js";
import { state } from "../model/state.js";
import { comparedList, hitList, POINTS_NOTE, trialNotes } from "../parts/hits.js";
import { card, empty, hint, loaded } from "../parts/layout.js";
import { queryField, subjectForm, userField } from "../parts/subject.js";
import { findCard } from "./find.js";

export function tryScreen() {
  const search = h("section", {}, subjectForm("Search", userField(), queryField()));
  const { user, query } = state.view;
  if (!query) return [search, empty("Pick a user and type a query to see their results.")];
  const trial = reply("trial", { path: "try", body: { user, query } });
  const plain =
    trial.data && card("By text alone", comparedList(trial.data.compared, trial.data.depth));
  return [
    search,
    h("div.columns.aside", {}, findCard(), h("div.results", {}, loaded(trial, personal)), plain),
  ];
}

function personal(trial) {
  return card(
    trial.user ? `For ${trial.user}` : "For anyone",
    trialNotes(trial),
    hint(`${POINTS_NOTE} Moves are from the text's order.`),
    hitList(trial.personal, { depth: trial.depth }),
  );
}
