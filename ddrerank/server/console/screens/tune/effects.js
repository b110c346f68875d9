// What a draft does to past searches, and to one search now. Both are compared with what is live.

import { h } from "../../dom.js";
import { number } from "../../format.js";
import { reply } from "../../model/replies.js";
import { state } from "../../model/state.js";
import { comparisonFigures, comparisonVerdict } from "../../parts/changes.js";
import { comparedList, hitList, itemName, POINTS_NOTE, trialNotes } from "../../parts/hits.js";
import { card, empty, hint, loaded, table } from "../../parts/layout.js";
import { queryField, subjectForm, userField } from "../../parts/subject.js";

export const comparisonOf = (name, tuning) =>
  reply(name, { path: "weights/rescore", body: { tuning } });

/** For a phone, where the effects are below the editors and not beside them. */
export const showEffects = () => document.querySelector(".beside").scrollIntoView();

const waiting = () => empty("Waiting for a draft that can be applied.");

export function pastSearchesCard(tuning) {
  const describe = (comparison) => [
    comparisonVerdict(comparison),
    comparisonFigures(comparison, "With the draft"),
    changesSynonyms(tuning) &&
      hint("Synonyms change what a query matches, so they show only in the preview."),
    comparison.worst.length > 0 && worstFalls(comparison.worst),
  ];
  return card(
    "Past searches",
    tuning ? loaded(comparisonOf("comparison", tuning), describe) : waiting(),
  );
}

const changesSynonyms = ({ synonyms }) =>
  JSON.stringify(synonyms) !== JSON.stringify(state.live.revision.tuning.synonyms);

function worstFalls(falls) {
  const line = ({ user, query, label, before, after }) => [
    [query, hint(user)],
    itemName(label),
    `${number(before)} → ${number(after)}`,
  ];
  return h(
    "details",
    {},
    h("summary", {}, "The worst falls"),
    table(["Search", "Opened", "Rank"], falls.map(line)),
  );
}

export function previewCard(tuning) {
  const { user, query } = state.view;
  const results = () => {
    if (!query) return empty("Pick a user and type a query to watch it reorder.");
    return tuning
      ? loaded(reply("preview", { path: "try", body: { user, query, tuning } }), preview)
      : waiting();
  };
  return card("Preview", subjectForm("Preview", userField(), queryField()), results());
}

function preview(trial) {
  const { personal, compared, depth } = trial;
  const fallen = compared.filter(({ rank }) => !rank || rank > personal.length);
  return [
    trialNotes(trial),
    hitList(personal, { depth, isBrief: true }),
    fallen.length > 0 && [h("h3", {}, "No longer on the first page"), comparedList(fallen, depth)],
    hint(`${POINTS_NOTE} Moves are from what is live.`),
  ];
}
