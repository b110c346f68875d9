// The bar that says how the draft stands, and the way from it to what is live.

import { h } from "../../dom.js";
import { count } from "../../format.js";
import { currentDraft, draftOf, editDraft } from "../../model/draft.js";
import { refreshLive, send } from "../../model/live.js";
import { confirm, notify } from "../../model/prompts.js";
import { state } from "../../model/state.js";
import { setWork } from "../../model/work.js";
import { changeList, comparisonVerdict, revisionSummary } from "../../parts/changes.js";
import { button, field } from "../../parts/controls.js";
import { loaded, warning } from "../../parts/layout.js";
import { comparisonOf, showEffects } from "./effects.js";

export function publishBar(draft, problems, { data: review, error, isLoading }) {
  const live = state.live.revision;
  const obstacle = problems[0] ?? (isLoading ? null : (error ?? review.problem));
  const isBehind = draft.base !== live.number;
  const isReady = !isLoading && !obstacle;
  const next = isBehind
    ? button("See their change…", () => catchUp(review), { class: "primary", disabled: !isReady })
    : button("Publish…", () => publish(review), {
        class: "primary",
        disabled: !(isReady && review.changes.length),
      });
  const status = obstacle
    ? h("span.bad", { role: "alert" }, obstacle)
    : h("span", { role: "status" }, standing(isBehind, review));
  return h(
    "div.publish",
    { class: isBehind && "behind" },
    status,
    button("Effects", showEffects, { class: "narrow-only" }),
    state.work.draft && button("Discard draft", discard),
    next,
  );
}

function standing(isBehind, review) {
  const { number, author } = state.live.revision;
  if (isBehind) return `${author} has saved revision ${number} since you began this draft.`;
  if (!state.work.draft || !review?.changes.length)
    return `This is revision ${number}, which is live.`;
  const kept = state.isWorkSaved ? "It is kept in this browser" : "This browser cannot keep it";
  return `A draft with ${count(review.changes.length, "change")}. ${kept}, and nobody sees it until it is published.`;
}

function discard() {
  const { draft } = state.work;
  setWork({ draft: null });
  notify("The draft is discarded.", { undo: () => setWork({ draft }) });
}

function catchUp({ newer, overridden, changes, tuning, base }) {
  const draft = currentDraft();
  const body = () => [
    newer.map(revisionSummary),
    h("h3", {}, "Your changes, on top of that"),
    changes.length ? changeList(changes) : h("p", {}, "They are all live already."),
    overridden.length > 0 &&
      warning(
        `You both changed ${overridden.map((each) => each.setting).join(", ")}. Yours will replace theirs.`,
      ),
  ];
  const act = async () => {
    await refreshLive();
    if (currentDraft() !== draft)
      throw new Error("The draft has been edited in another tab. Cancel, and look again.");
    editDraft({ ...draftOf(tuning, base), note: draft.note });
  };
  confirm({ title: "Saved since you began", body, answer: "Apply mine on top", act });
}

function publish({ tuning, changes, warnings }) {
  // Not the review's base, which may be a revision that this admin has not seen yet.
  const { base } = currentDraft();
  const oninput = ({ target }) => editDraft({ note: target.value });
  const content = () => JSON.stringify({ ...currentDraft(), note: "" });
  const published = content();
  confirmPublishing({
    title: "Publish this draft?",
    answer: warnings.length ? "Publish anyway" : "Publish",
    body: () => [
      consequences({ tuning, changes, warnings }),
      field(
        "Note",
        h("input", {
          value: currentDraft().note,
          placeholder: "Why this change?",
          maxlength: 2000,
          autofocus: true,
          oninput,
        }),
      ),
    ],
    save: async () => {
      const saved = await send({
        method: "PUT",
        path: "weights",
        body: { tuning, base, note: currentDraft().note },
      });
      // What was edited meanwhile, here or in another tab, has not been published.
      if (content() === published) setWork({ draft: null });
      return saved;
    },
  });
}

/** What a review says, and what past searches do, for a dialog that makes a tuning live. */
export function consequences({ tuning, changes, warnings, problem }) {
  return [
    changeList(changes),
    !problem && loaded(comparisonOf("consequences", tuning), comparisonVerdict),
    h("div", {}, [problem, ...warnings].filter(Boolean).map(warning)),
  ];
}

export function confirmPublishing({ save, ...question }) {
  const act = async () =>
    notify(`Published revision ${(await save()).number}. Backends follow within 5 seconds.`);
  confirm({ ...question, act });
}
