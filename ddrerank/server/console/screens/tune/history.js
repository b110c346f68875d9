// The revisions, what each changed, and the way back to one.

import { h } from "../../dom.js";
import { send } from "../../model/live.js";
import { reply } from "../../model/replies.js";
import { state, update } from "../../model/state.js";
import { revisionSummary } from "../../parts/changes.js";
import { button } from "../../parts/controls.js";
import { card, empty, hint, loaded } from "../../parts/layout.js";
import { confirmPublishing, consequences } from "./publish.js";

const PAGE = 10;
const UNTUNED = { number: 0, tuning: {} };

export function historyCard() {
  const count = PAGE * state.historyPages;
  return card(
    "History",
    loaded(reply("history", { path: "weights/history", query: { count } }), revisionList),
  );
}

function revisionList(revisions) {
  if (!revisions.length) return empty("Nothing has been changed yet.");
  const line = (revision, summary = revisionSummary(revision)) => {
    const isLive = revision.number === state.live.revision.number;
    const offer = button("Revert…", () => revert(revision), {
      "aria-label": `Revert to revision ${revision.number}`,
    });
    return h("li", {}, summary, isLive ? h("span.badge", {}, "live") : offer);
  };
  const hasOlder = revisions.at(-1).number > 1;
  const untuned = line(UNTUNED, h("p", {}, h("b", {}, "Revision 0"), " is the untuned state"));
  return [
    h(
      "ol.history",
      {},
      revisions.map((each) => line(each)),
      !hasOlder && untuned,
    ),
    hasOlder && button("Show older", () => update({ historyPages: state.historyPages + 1 })),
  ];
}

function revert({ number, tuning }) {
  const base = state.live.revision.number;
  const review = () => reply("revert", { path: "weights/review", body: { tuning } });
  const describe = (data) =>
    data.changes.length ? consequences(data) : h("p", {}, "Its tuning is the one that is live.");
  confirmPublishing({
    title: `Revert to revision ${number}?`,
    answer: "Revert",
    body: () => [
      loaded(review(), describe),
      state.work.draft && hint("Your draft is kept, and can be applied on top afterwards."),
    ],
    isReady: () => review().data?.changes.length > 0,
    save: () => send({ path: "weights/revert", body: { number, base } }),
  });
}
