// Tune: edit a draft, see what it does to one search and to past ones, and publish it.

import { h } from "../../dom.js";
import { currentDraft, tuningOf } from "../../model/draft.js";
import { reply } from "../../model/replies.js";
import { pastSearchesCard, previewCard } from "./effects.js";
import { fitCard } from "./fit.js";
import { historyCard } from "./history.js";
import { publishBar } from "./publish.js";
import { rulesCard } from "./rules.js";
import { boostsCard, weightsCard } from "./sliders.js";
import { synonymsCard } from "./synonyms.js";

export function tuneScreen() {
  const draft = currentDraft();
  const { tuning, problems } = tuningOf(draft);
  const review = reply("review", { path: "weights/review", body: { tuning, base: draft.base } });
  // The effects are those of the draft on top of what is live, which is what would be published.
  const proposed = review.data && !review.data.problem ? review.data.tuning : null;
  const editors = [
    weightsCard(draft),
    fitCard(draft, proposed),
    synonymsCard(draft),
    rulesCard(draft, review.data),
    boostsCard(draft),
  ];
  return [
    h(
      "div.columns",
      {},
      h("div", {}, editors),
      h("div.beside", {}, pastSearchesCard(proposed), previewCard(proposed)),
      historyCard(),
    ),
    publishBar(draft, problems, review),
  ];
}
