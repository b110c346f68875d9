// The synonyms, as text, so that a list can be pasted in.

import { h } from "../../dom.js";
import { editDraft } from "../../model/draft.js";
import { field } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";

export const SYNONYMS_ID = "synonyms";

const [FEWEST_ROWS, MOST_ROWS] = [3, 12];

export function synonymsCard({ synonyms }) {
  const editor = h("textarea", {
    id: SYNONYMS_ID,
    rows: Math.min(Math.max(synonyms.split("\n").length + 1, FEWEST_ROWS), MOST_ROWS),
    value: synonyms,
    placeholder: "cust = customer, client",
    spellcheck: "false",
    oninput: ({ target }) => editDraft({ synonyms: target.value }),
  });
  return card(
    "Synonyms",
    field(
      "One word a line, and what it also means. Two single words stand in for each other.",
      editor,
    ),
  );
}
