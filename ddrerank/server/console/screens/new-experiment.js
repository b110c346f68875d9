// The form that starts an experiment. It holds only the weights that differ from the live ones.

import { h } from "../dom.js";
import { go } from "../model/address.js";
import { asTexts, readNumbers, tuningOf } from "../model/draft.js";
import { send } from "../model/live.js";
import { confirm, notify } from "../model/prompts.js";
import { state } from "../model/state.js";
import { setWork } from "../model/work.js";
import { button, field, form, select, slider } from "../parts/controls.js";
import { card, hint, row } from "../parts/layout.js";

const KINDS = [
  ["weights", "Other weights"],
  ["impersonal", "No personalisation"],
];

const currentPlan = () => state.work.plan ?? { name: "", kind: "weights", weights: {} };
const editPlan = (changes) => setWork({ plan: { ...currentPlan(), ...changes } });

export function variantWords(variant) {
  return variant
    ? Object.entries(variant)
        .map(([name, weight]) => `${name} = ${weight}`)
        .join(", ")
    : "no personalisation";
}

export function newExperimentCard() {
  const { name, kind } = currentPlan();
  const oninput = ({ target }) => editPlan({ name: target.value });
  const fields = [
    field(
      "Name",
      h("input", { value: name, required: true, placeholder: "more-recency", oninput }),
    ),
    field(
      "Half of the users get",
      select(KINDS, kind, (chosen) => editPlan({ kind: chosen })),
    ),
  ];
  return card(
    "Start an experiment",
    form("Start…", start, fields),
    kind === "weights" && weightSliders(),
  );
}

function weightSliders() {
  const { weights } = currentPlan();
  const sliderFor = ([name, { meaning, value }]) =>
    slider({
      kind: "weight",
      name,
      meaning,
      text: weights[name] ?? String(value),
      status: name in weights && `live ${value}`,
      onChange: (text) => editPlan({ weights: { ...weights, [name]: text } }),
    });
  return [
    hint(
      "Move the weights that the variant changes. The others follow what is live, in both arms.",
    ),
    h("div.sliders", {}, Object.entries(state.live.signals).map(sliderFor)),
    row(
      state.work.draft && button("Take the draft's weights", takeDraft),
      Object.keys(weights).length > 0 &&
        button("Back to the live weights", () => editPlan({ weights: {} })),
    ),
  ];
}

function takeDraft() {
  const { pins } = tuningOf(state.work.draft).tuning;
  const weights = Object.entries(state.live.signals).map(([name, { unpinned }]) => [
    name,
    pins[name] ?? unpinned,
  ]);
  editPlan({ weights: asTexts(differing(weights)) });
}

function differing(weights) {
  const { signals } = state.live;
  return Object.fromEntries(
    weights.filter(([name, weight]) => signals[name] && weight !== signals[name].value),
  );
}

function start() {
  const [{ name, kind, weights }, problems] = [currentPlan(), []];
  const variant =
    kind === "weights" ? differing(Object.entries(readNumbers(weights, "weight", problems))) : null;
  if (variant && !Object.keys(variant).length)
    problems.push("Move at least one weight, so that the variant differs from what is live.");
  if (problems.length) return notify(problems[0], { isWarning: true });
  const body = { name: name.trim(), variant, base: state.live.revision.number };
  confirm({
    title: `Start ${body.name}?`,
    body: () =>
      h(
        "p",
        {},
        `From now on, half of the users get ${variantWords(variant)}. The others keep the live weights.`,
      ),
    answer: "Start the experiment",
    act: async () => {
      await send({ path: "experiment/start", body });
      setWork({ plan: null });
      go({ experiment: "" });
      notify(`Started ${body.name}.`);
    },
  });
}
