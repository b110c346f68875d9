// The sliders for the signals' weights and the fields' boosts.

import { h } from "../../dom.js";
import { editDraft } from "../../model/draft.js";
import { state } from "../../model/state.js";
import { button, slider } from "../../parts/controls.js";
import { card, hint } from "../../parts/layout.js";

const BOOSTS = {
  exact_name: "the query is its whole name",
  name: "a word is in its name",
  parent: "a word is in its parent",
  summary: "a word is early in its description",
  meaning: "it is close in meaning",
};
const RETIRED = { meaning: "is no signal of the served build", unpinned: 0 };

const without = (values, name) =>
  Object.fromEntries(Object.entries(values).filter(([key]) => key !== name));

export function weightsCard({ pins }) {
  const { signals } = state.live;
  const sliderFor = (name) => {
    const { meaning, unpinned } = signals[name] ?? RETIRED;
    const unpin = button("Unpin", () => editDraft({ pins: without(pins, name) }), {
      class: "small",
      "aria-label": `Unpin ${name}`,
    });
    return slider({
      kind: "weight",
      name,
      meaning,
      text: pins[name] ?? String(unpinned),
      status: name in pins && [`pinned; the build has ${unpinned} `, unpin],
      onChange: (text) => editDraft({ pins: { ...pins, [name]: text } }),
    });
  };
  return card(
    "Weights",
    hint(
      "Each build fits these afresh. Moving one pins it, and it then stays so through every later build until it is unpinned.",
    ),
    h("div", {}, Object.keys({ ...signals, ...pins }).map(sliderFor)),
    Object.keys(pins).length > 1 && button("Unpin all", () => editDraft({ pins: {} })),
  );
}

export function boostsCard({ boosts }) {
  const sliderFor = ([name, usual]) => {
    const reset = button("Reset", () => editDraft({ boosts: without(boosts, name) }), {
      class: "small",
      "aria-label": `Reset ${name}`,
    });
    return slider({
      kind: "boost",
      name,
      meaning: BOOSTS[name],
      text: boosts[name] ?? String(usual),
      status: name in boosts && [`the default is ${usual} `, reset],
      onChange: (text) => editDraft({ boosts: { ...boosts, [name]: text } }),
    });
  };
  return card(
    "Field boosts",
    hint("Each multiplies an item's text score."),
    Object.entries(state.live.default_boosts).map(sliderFor),
  );
}
