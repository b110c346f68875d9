// Tune: edit a draft, see what it does to one search and to past ones, and publish it.

import { api } from "./api.js";
import { boostSliders, ruleEditor, synonymEditor, weightSliders } from "./controls.js";
import { button, empty, field, figures, form, h, number, region, section, table, when } from "./dom.js";
import { found, madeUpQueries, placedHits } from "./hits.js";
import { queryField, subject, userField } from "./subject.js";

// Outlives the screen, so that a look at another one loses no work.
let unpublished = null;

export function tuneScreen() {
  const screen = region();
  const open = (message) => {
    screen.load(async () => editor(await api("GET", "weights"), open, message));
  };
  open();
  return screen;
}

function editor(served, reopen, message) {
  const { draft, base } = unpublished ?? {
    draft: structuredClone(served.revision.tuning),
    base: served.revision.number,
  };
  const [preview, rescored, outcome, sliders] = [region(), region(), region(message), h("div")];
  const state = h("p", { role: "status" });

  const refresh = () => {
    const isChanged = JSON.stringify(draft) !== JSON.stringify(served.revision.tuning);
    unpublished = isChanged ? { draft, base } : null;
    state.textContent = isChanged
      ? "This is a draft. Nobody sees it until it is published."
      : `This is revision ${base}, which is live.`;
    preview.load(() => previewOf(draft));
    rescored.load(async () => comparison(await api("POST", "weights/rescore", { tuning: draft })));
  };
  const repin = (pins) => {
    draft.pins = pins;
    sliders.replaceChildren(...weightSliders(served.signals, draft, refresh));
    refresh();
  };
  const save = (method, path, change) =>
    outcome.load(async () => {
      const saved = await api(method, path, { ...change, base });
      unpublished = null;
      reopen(h("p.good", {}, `Published revision ${saved.number}. Backends follow within 5 s.`));
    });
  const fit = () =>
    outcome.load(async () => {
      repin(await api("POST", "weights/fit", { tuning: draft }));
      return h("p.faint", {}, "The sliders show the proposed weights.");
    });
  const discard = () => {
    unpublished = null;
    reopen();
  };
  repin(draft.pins);

  const note = h("input", { name: "note", placeholder: "Why this change?" });
  const publish = () => save("PUT", "weights", { tuning: draft, note: note.value });
  const textSide = h(
    "details",
    {},
    h("summary", {}, "Field boosts, synonyms and house rules"),
    h("h3", {}, "Field boosts"),
    boostSliders(served.default_boosts, draft, refresh),
    synonymEditor(draft, refresh),
    ruleEditor(served.columns, draft, refresh),
  );
  const actions = h("div.row", {}, button("Fit", fit), button("Unpin all", () => repin({})), button("Discard draft", discard));
  const search = form("Preview", refresh, userField(), queryField());
  return h(
    "div.columns.even",
    {},
    h(
      "div",
      {},
      section("Signals", sliders, actions),
      h("section", {}, textSide),
      section("Publish", state, form("Publish", publish, field("Note", note)), outcome),
      history(base, (revision) => save("POST", "weights/revert", { number: revision })),
    ),
    h("div", {}, section("Past searches", rescored), section("Preview", search, preview)),
  );
}

async function previewOf(tuning) {
  if (!subject.query.trim()) return empty("Pick a user and type a query to watch it reorder.");
  const trial = await api("POST", "try", { ...subject, tuning });
  return [found(trial.result), placedHits(trial.personal, { textDepth: trial.text_depth, reasons: 2 })];
}

function comparison({ searches, before, after, better, worse, worst, made_up_queries }) {
  if (!searches) return empty("The served build had too few searches to hold any out.");
  const trend = after === before ? "span" : after > before ? "span.good" : "span.bad";
  const rows = worst.map((each) => [each.user, each.query, each.item, `${each.before} → ${each.after}`]);
  return [
    figures({
      "MRR@10 live": before.toFixed(3),
      "With this draft": h(trend, {}, after.toFixed(3)),
      Better: number(better),
      Worse: number(worse),
    }),
    h("p.faint", {}, `On ${number(searches)} searches that the fit did not see.`),
    made_up_queries && madeUpQueries(),
    worse > 0 && [h("h3", {}, "The worst falls"), table(["User", "Query", "Opened", "Rank"], rows)],
  ];
}

function history(live, revert) {
  const list = region();
  const action = (revision) => (revision === live ? "live" : button("Revert", () => revert(revision)));
  list.load(async () => {
    const revisions = await api("GET", "weights/history");
    const rows = revisions.map((each) => [each.number, when(each.at), each.author, each.note, action(each.number)]);
    if (!rows.length) return empty("Nothing has been changed yet.");
    return table(["#", "When", "Who", "Note", ""], [...rows, [0, "", "", "Untuned", action(0)]]);
  });
  return section("History", list);
}
