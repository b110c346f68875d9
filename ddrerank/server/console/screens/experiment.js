// Experiment: each A/B test's report, and the ways to stop one or adopt its winner.

import { h } from "../dom.js";
import { fixed, number, percent, time } from "../format.js";
import { LONG_SECONDS } from "../model/api.js";
import { runningExperiment, send } from "../model/live.js";
import { confirm, notify } from "../model/prompts.js";
import { reload, reply } from "../model/replies.js";
import { state } from "../model/state.js";
import { button, link } from "../parts/controls.js";
import { card, hint, loaded, row, table, verdict, warning } from "../parts/layout.js";
import { newExperimentCard, variantWords } from "./new-experiment.js";

const METRICS = {
  click_mrr: [
    "Click MRR, which decides",
    "1 ÷ the rank of a list's first click, or 0 without one. Higher is better.",
  ],
  click_through_rate: ["Click-through rate", "The share of lists with a click."],
  mean_click_rank: ["Mean rank of clicks", "Lower is better."],
  adoption: [
    "Adoption",
    "The share of clicks that another action on the item follows within 30 minutes.",
  ],
  temporal_diversity: ["Temporal diversity", "Distinct items in a user's lists ÷ their slots."],
  click_spread: ["Click spread", "A user's distinct items per click."],
};

export function experimentScreen() {
  const history = reply("experiments", { path: "experiment/history" });
  return [
    loaded(history, chosenReport),
    !runningExperiment() && newExperimentCard(),
    history.data?.length > 1 && pastCard(history.data),
  ];
}

const chosenOf = (runs) =>
  runs.find((run) => String(run.number) === state.view.experiment) ?? runs[0];

function chosenReport(runs) {
  if (!runs.length) return null;
  const run = chosenOf(runs);
  const call = { path: "experiment", query: { number: run.number }, seconds: LONG_SECONDS };
  const report = reply(`report ${run.number}`, call);
  const { name, started, stopped, variant } = run.experiment;
  const period = stopped
    ? `Ran from ${time(started)} until ${time(stopped)}`
    : `Running since ${time(started)}`;
  // It can be stopped even while its report is slow, or cannot be made.
  const isRunning = runningExperiment()?.started === started;
  return card(
    name,
    hint(
      `${period}, started by ${run.author}. The variant has ${variantWords(variant)}. The control has the weights that were live at the time.`,
    ),
    loaded(report, results),
    row(
      report.data &&
        isAdoptable(report.data) &&
        button(`Adopt the ${report.data.winner}…`, () => adopt(run, report.data), {
          class: "primary",
        }),
      isRunning && [button("Stop…", () => stop(name)), button("Refresh", reload)],
    ),
  );
}

function results({ verdict: words, winner, notes, users, lists, catalog_clicked, metrics }) {
  const named = (label, meaning) => [label, hint(meaning)];
  const arms = (label, values, shown) => [label, shown(values.control), shown(values.variant), ""];
  const spread = ({ value, low, high }) => [
    fixed(value, 3),
    hint(`${fixed(low, 3)} to ${fixed(high, 3)}`),
  ];
  const measured = ([name, { control, variant, difference }]) => [
    named(...METRICS[name]),
    ...[control, variant, difference].map(spread),
  ];
  const rows = [
    ...Object.entries(metrics).map(measured),
    arms(named("Users", "Who were shown a list. Each arm needs 30."), users, number),
    arms(named("Lists", "Of search results or recommendations."), lists, number),
    arms(
      named("Catalog clicked", "The share of all items that were clicked."),
      catalog_clicked,
      percent,
    ),
  ];
  return [
    verdict({ variant: "better", control: "worse" }[winner], words),
    notes.map(warning),
    table(["Metric", "Control", "Variant", "Difference"], rows),
    hint(
      "Under each figure is its 95% interval. Choose the end date beforehand: stopping at the first good result finds false wins.",
    ),
  ];
}

// The control is what everyone gets anyway, once the experiment has stopped.
const isAdoptable = ({ winner, experiment }) =>
  winner === "variant" || (winner && !experiment.stopped);

/** It is made against the revision that the admin saw, so it cannot hit another experiment. */
function confirmChange({ title, effects, answer, path, body, done }) {
  const base = state.live.revision.number;
  const act = async () => {
    const saved = await send({ path, body: { ...body, base }, seconds: LONG_SECONDS });
    notify(saved.number === base ? "That is live already, so nothing was saved." : done);
  };
  confirm({ title, body: () => effects, answer, act });
}

function stop(name) {
  confirmChange({
    title: `Stop ${name}?`,
    effects: h("p", {}, "Everyone gets the live weights again. Its report stays readable."),
    answer: "Stop the experiment",
    path: "experiment/stop",
    done: `Stopped ${name}.`,
  });
}

function adopt(run, { winner }) {
  const { name, variant, started } = run.experiment;
  const running = runningExperiment();
  const pins = variant
    ? `These weights are pinned: ${variantWords(variant)}.`
    : "Each signal of a user's own history is pinned at 0.";
  confirmChange({
    title: `Adopt the ${winner} of ${name}?`,
    effects: [
      h(
        "p",
        {},
        running?.started === started && "The experiment stops. ",
        winner === "variant" ? pins : "Everyone gets the live weights.",
      ),
      running &&
        running.started !== started &&
        warning(`The experiment ${running.name} is running, and this changes both of its arms.`),
    ],
    answer: "Adopt",
    path: "experiment/adopt",
    body: { number: run.number },
    done: `Adopted the ${winner} of ${name}.`,
  });
}

function pastCard(runs) {
  const line = (run) => {
    const { name, variant, started, stopped } = run.experiment;
    const title = link({ experiment: run.number }, name, {
      "aria-current": run === chosenOf(runs),
    });
    return [title, variantWords(variant), time(started), stopped ? time(stopped) : "running"];
  };
  return card("All experiments", table(["Name", "Variant", "Started", "Stopped"], runs.map(line)));
}
