// What a revision or a draft changes, and what that does to past searches.

import { h } from "../dom.js";
import { count, fixed, time } from "../format.js";
import { breakable, figures, hint, verdict } from "./layout.js";

const MOST_LISTED = 30;

export const MRR_NOTE =
  "the mean of 1 ÷ the rank of the item that was opened, or 0 below rank 10. Higher is better, up to 1.";
export const MADE_UP_NOTE =
  "The log has too few queries, so they were made up from the items' names. Real searches may do better or worse.";

export function changeList(changes) {
  const line = ({ setting, before, after }) =>
    h("li", {}, breakable(setting), ": ", h("span.faint", {}, before), " → ", h("b", {}, after));
  const more = changes.length - MOST_LISTED;
  return h(
    "ul.changes",
    {},
    changes.slice(0, MOST_LISTED).map(line),
    more > 0 && h("li", {}, `and ${count(more, "more change")}`),
  );
}

export function revisionSummary({ number, author, at, note, changes }) {
  const heading = h("p", {}, h("b", {}, `Revision ${number}`), ` by ${author}, ${time(at)}`);
  return h("div", {}, heading, note && hint(note), changeList(changes));
}

export const comparisonVerdict = ({ verdict: { outcome, words } }) => verdict(outcome, words);

export function comparisonFigures(
  { searches, before, after, better, worse, made_up_queries },
  label,
) {
  if (!searches) return null;
  return [
    figures(
      ["MRR@10, live", fixed(before, 3)],
      [label, fixed(after, 3)],
      ["Searches better", better],
      ["Searches worse", worse],
    ),
    hint(
      `On ${count(searches, "past search", "past searches")} that no fit has seen. MRR@10: ${MRR_NOTE} `,
      made_up_queries && MADE_UP_NOTE,
    ),
  ];
}
