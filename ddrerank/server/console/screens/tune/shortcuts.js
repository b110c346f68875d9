// From another screen, in one step, to a draft with a fix in it and the preview of its query.

import { go } from "../../model/address.js";
import { addRule, addSynonym } from "../../model/draft.js";
import { update } from "../../model/state.js";
import { ruleId } from "./rules.js";
import { SYNONYMS_ID } from "./synonyms.js";

export function draftSynonym(subject, word, meaning) {
  addSynonym(word, meaning);
  showOnTune(subject, SYNONYMS_ID);
}

export function draftRule(subject, column, value) {
  showOnTune(subject, ruleId(addRule(column, value)));
}

function showOnTune(subject, focus) {
  go({ ...subject, screen: "tune" });
  update({ focus });
}
