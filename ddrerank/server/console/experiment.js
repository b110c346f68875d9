// Experiment: start an A/B test, read its report, and stop it.

import { api } from "./api.js";
import { weightSliders } from "./controls.js";
import { button, empty, field, form, h, number, region, section, table, when } from "./dom.js";

const METRICS = {
  click_mrr: "Click MRR, which decides",
  click_through_rate: "Click-through rate",
  mean_click_rank: "Mean rank of clicks",
  adoption: "Adoption",
  temporal_diversity: "Temporal diversity",
  click_spread: "Distinct items per click",
};

export function experimentScreen() {
  const screen = region();
  const open = () => {
    screen.load(async () => {
      const [report, served] = await Promise.all([api("GET", "experiment"), api("GET", "weights")]);
      const isRunning = report && !report.experiment.stopped;
      const none = section("Report", empty("There has been no experiment yet."));
      return [report ? reportOf(report, open) : none, !isRunning && starter(served, open)];
    });
  };
  open();
  return screen;
}

function reportOf({ experiment, verdict, winner, users, lists, catalog_clicked, metrics }, reopen) {
  const spread = ({ value, low, high }) => `${value.toFixed(3)} (${low.toFixed(3)} to ${high.toFixed(3)})`;
  const arms = (label, values, shown) => [label, shown(values.control), shown(values.variant), ""];
  const rows = [
    arms("Users", users, number),
    arms("Lists shown", lists, number),
    arms("Share of the catalog clicked", catalog_clicked, (share) => `${(100 * share).toFixed(1)}%`),
    ...Object.entries(metrics).map(([name, metric]) => [METRICS[name], ...Object.values(metric).map(spread)]),
  ];
  const weights = Object.entries(experiment.variant ?? {}).map((pair) => pair.join(" = "));
  const period = experiment.stopped ? `Ran until ${when(experiment.stopped)}` : `Running since ${when(experiment.started)}`;
  const outcome = region();
  const stop = () => outcome.load(async () => reopen(await api("POST", "experiment/stop", {})));
  return section(
    experiment.name,
    h(winner ? "p.good" : "p", {}, h("b", {}, verdict)),
    h("p.faint", {}, `${period}. The variant has ${weights.join(", ") || "no personalisation"}.`),
    table(["95% intervals, by user", "Control", "Variant", "Difference"], rows),
    !experiment.stopped && h("p", {}, button("Stop the experiment", stop)),
    outcome,
  );
}

function starter({ signals, revision }, reopen) {
  const draft = { pins: { ...revision.tuning.pins } };
  const sliders = h("div", { hidden: true }, weightSliders(signals, draft, () => {}));
  const name = h("input", { name: "experiment", required: true, placeholder: "more-recency" });
  const onchange = () => (sliders.hidden = kind.selectedIndex === 0);
  const kind = h("select", { onchange }, ["No personalisation", "Other weights"].map((text) => h("option", {}, text)));
  const outcome = region();
  const start = () =>
    outcome.load(async () => {
      const variant = sliders.hidden ? null : draft.pins;
      reopen(await api("POST", "experiment/start", { name: name.value, variant }));
    });
  const fields = [field("Name", name), field("Half of the users get", kind)];
  return section("Start an experiment", form("Start", start, fields), outcome, h("p"), sliders);
}
