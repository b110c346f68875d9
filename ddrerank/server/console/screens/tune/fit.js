// Fit: weights proposed from past searches, beside the live ones.

import { h } from "../../dom.js";
import { count } from "../../format.js";
import { acceptFit, dismissFit, pinsFor, startFit } from "../../model/fit.js";
import { state } from "../../model/state.js";
import { comparisonFigures, comparisonVerdict } from "../../parts/changes.js";
import { button } from "../../parts/controls.js";
import { card, hint, loaded, problem, row, table, warning } from "../../parts/layout.js";
import { comparisonOf } from "./effects.js";

export function fitCard(draft, tuning) {
  const { isRunning, weights, error } = state.fit ?? {};
  if (isRunning) {
    return card(
      "Fit",
      h("progress", { "aria-label": "Fitting" }),
      hint("Fitting the weights to past searches. You can go on editing."),
      button("Cancel", dismissFit),
    );
  }
  if (weights) return card("Fit", proposal(weights, draft, tuning));
  return card(
    "Fit",
    hint(
      "Proposes weights for the draft's boosts and rules, from past searches. Nothing changes unless you accept them.",
    ),
    error && problem(error),
    button("Fit", () => startFit(tuning), { disabled: !tuning }),
  );
}

function proposal(weights, draft, tuning) {
  const pins = pinsFor(weights);
  const line = ([name, { value, unpinned }]) => [
    name,
    value,
    draft.pins[name] ?? unpinned,
    name in pins ? h("b", {}, pins[name]) : unpinned,
  ];
  const judged = (comparison) => [
    comparisonVerdict(comparison),
    comparison.verdict.outcome !== "better" &&
      warning("The fit is no better than what is live, so there is no reason to accept it."),
    comparisonFigures(comparison, "With the fit"),
  ];
  const pinned = Object.keys(pins).length;
  return [
    table(["Signal", "Live", "Draft", "Proposed"], Object.entries(state.live.signals).map(line), {
      isWide: false,
    }),
    tuning && loaded(comparisonOf("fit", { ...tuning, pins }), judged),
    hint(
      pinned
        ? `Accepting replaces the draft's pins with the ${count(pinned, "weight")} in bold. A pinned weight no longer follows the builds' own fits.`
        : "These are the build's own weights, so accepting leaves none pinned.",
    ),
    row(button("Accept", acceptFit), button("Dismiss", dismissFit)),
  ];
}
