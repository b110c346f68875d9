// Try: one person's search, beside the order of the text alone.

import { api } from "./api.js";
import { empty, field, form, h, region, section } from "./dom.js";
import { found, placedHits, plainHits } from "./hits.js";
import { queryField, subject, userField } from "./subject.js";

const DEEPEST = 10000;

export function tryScreen() {
  const results = region();
  const search = () => results.load(comparison);
  search();
  return [h("section", {}, form("Search", search, userField(), queryField())), results];
}

async function comparison() {
  if (!subject.query.trim()) return empty("Pick a user and type a query to see their results.");
  const asked = { ...subject };
  const trial = await api("POST", "try", asked);
  const personal = placedHits(trial.personal, { textDepth: trial.text_depth, reasons: 4 });
  return h(
    "div.columns",
    {},
    h("div", {}, section("By text alone", plainHits(trial.plain))),
    h(
      "div",
      {},
      whereIs(asked),
      section(asked.user ? `For ${asked.user}` : "For anyone", found(trial.result), personal),
    ),
  );
}

function whereIs(asked) {
  const item = h("input", { name: "item", required: true, placeholder: "An item's id" });
  const answer = region();
  const look = async () => {
    const placed = await api("POST", "where", { ...asked, item: item.value });
    if (!placed) return empty("It has too little of this query to match, so no weight can bring it up.");
    const lifted = placed.reasons.some((reason) => reason.factor > 1);
    const text = Object.entries(placed.hit.explanation.text);
    const fields = text.map(([name, factor]) => `${name.replace("_", " ")} ×${factor.toPrecision(2)}`);
    return [
      placedHits([placed], { textDepth: DEEPEST }),
      h("p.faint", {}, `Text: ${fields.join(", ") || "matches outside the boosted fields"}.`),
      !lifted && h("p.faint", {}, "No signal lifts it for this user."),
    ];
  };
  const ask = form("Find", () => answer.load(look), field("Where does this item rank?", item));
  return h("section", {}, ask, answer);
}
