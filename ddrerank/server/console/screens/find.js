// Find: where one item ranks in the search on Try, or why it is not there.

import { h } from "../dom.js";
import { reply } from "../model/replies.js";
import { state } from "../model/state.js";
import { button, link } from "../parts/controls.js";
import { hitList, itemName } from "../parts/hits.js";
import { hint, loaded, warning } from "../parts/layout.js";
import { itemField, subjectForm } from "../parts/subject.js";
import { draftSynonym } from "./tune/shortcuts.js";

export function findCard() {
  const { user, query, item } = state.view;
  const answer =
    item && loaded(reply("where", { path: "where", body: { user, query, item } }), whereabouts);
  return h("section", {}, subjectForm("Find", itemField("Where does this item rank?")), answer);
}

function whereabouts({ item, placed, lacks, choices, depth }) {
  if (!item) {
    const choice = (each) => h("li", {}, link({ item: each.id }, itemName(each)));
    return [
      hint("No single item has that name. Which do you mean?"),
      h("ul.choices", {}, choices.map(choice)),
    ];
  }
  const words = lacks.map((word) => `“${word}”`).join(", ");
  return [
    placed ? hitList([placed], { depth }) : h("p", {}, itemName(item)),
    lacks.length > 0 && warning(`It lacks the ${lacks.length > 1 ? "words" : "word"} ${words}.`),
    !placed && hint("It has too little of the query to match, so no weight can bring it up."),
    lacks.length > 0 &&
      button(`Draft a synonym for “${lacks[0]}”`, () => draftSynonym({}, lacks[0], "")),
  ];
}
