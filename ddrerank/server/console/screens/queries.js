// Queries: what people search for, and where the search fails them.

import { h } from "../dom.js";
import { count, date, number, percent } from "../format.js";
import { go } from "../model/address.js";
import { LONG_SECONDS } from "../model/api.js";
import { reload, reply } from "../model/replies.js";
import { state } from "../model/state.js";
import { columnChart, legend } from "../parts/chart.js";
import { button, field, link, select } from "../parts/controls.js";
import { itemName } from "../parts/hits.js";
import { card, empty, figures, hint, loaded, row, table, warning } from "../parts/layout.js";
import { draftRule, draftSynonym } from "./tune/shortcuts.js";

const PERIODS = ["7", "30", "90", "365"];
const OUTCOMES = {
  other: "A hit opened, or no user known",
  unopened: "No hit opened",
  nothing: "Found nothing",
};

export function queriesScreen() {
  const days = state.view.days || "30";
  const choices = [...new Set([...PERIODS, days])].map((each) => [each, `The last ${each} days`]);
  const period = field(
    "Period",
    select(choices, days, (chosen) => go({ days: chosen })),
  );
  const report = reply("queries", { path: "queries", query: { days }, seconds: LONG_SECONDS });
  return [h("div.row.toolbar", {}, period, button("Refresh", reload)), loaded(report, lists)];
}

function lists(report) {
  const isOff =
    !report.is_logging &&
    warning("This server does not log searches. Set log_searches = true here and in each backend.");
  if (!report.counts.searches)
    return card("Searches", isOff, empty("No search was logged in this period."));
  return [
    card("Searches", isOff, overview(report)),
    failing(
      "Found nothing",
      "Searches without a hit, under the filters that they had.",
      report.found_nothing,
      "found_nothing",
    ),
    failing(
      "Nobody opened a hit",
      "These had hits, but no event followed on any of them.",
      report.unopened,
      "unopened",
    ),
    frequent(report.frequent),
  ];
}

function overview({ counts, periods, period_days, has_opens }) {
  const part = (value) => `${number(value)} (${percent(value / counts.searches)})`;
  const column = ({ start, counts: { searches, found_nothing, unopened } }) => ({
    title: `${date(start)}: ${count(searches, "search", "searches")}, ${found_nothing} found nothing, ${unopened} with no hit opened`,
    parts: { nothing: found_nothing, unopened, other: searches - found_nothing - unopened },
  });
  const unit = period_days === 1 ? "a day" : `in ${period_days} days`;
  const most = Math.max(...periods.map((each) => each.counts.searches));
  return [
    figures(
      ["Searches", number(counts.searches), "Further pages are not counted"],
      ["Found nothing", part(counts.found_nothing), "Not one hit"],
      ["No hit opened", part(counts.unopened), "By that user, within 30 minutes"],
    ),
    !has_opens &&
      warning("No hit was opened at all. Check that the backend records its users' events."),
    columnChart(periods.map(column), `Searches over time, up to ${most} ${unit}`),
    h(
      "div.axis",
      {},
      h("span", {}, date(periods[0].start)),
      h("span", {}, `Up to ${number(most)} ${unit}`),
      h("span", {}, "Today"),
    ),
    legend(OUTCOMES),
  ];
}

function failing(title, meaning, queries, counted) {
  const line = (each) => [
    queryName(each),
    number(each.counts[counted]),
    number(each.people),
    trend(each),
    counted === "unopened"
      ? each.first_hit && itemName(each.first_hit)
      : each.finds_now
        ? "Has hits"
        : "Still nothing",
    fixes(each),
  ];
  const header = [
    "Query",
    "Searches",
    "People",
    "Over time",
    counted === "unopened" ? "First hit" : "Now, unfiltered",
    "",
  ];
  return card(
    title,
    hint(meaning),
    queries.length ? table(header, queries.map(line)) : empty("None in this period."),
  );
}

function frequent(queries) {
  const line = (each) => {
    const { searches, found_nothing, unopened } = each.counts;
    return [
      queryName(each),
      number(searches),
      number(each.people),
      trend(each),
      number(found_nothing),
      number(unopened),
    ];
  };
  return card(
    "Most frequent",
    hint("Queries that differ only in case, word order or a plural count as one."),
    table(
      ["Query", "Searches", "People", "Over time", "Found nothing", "No hit opened"],
      queries.map(line),
    ),
  );
}

// Nobody's history applies, since the query is everyone's.
const about = (query) => ({ query, user: "", item: "" });

function queryName({ query, retried_as }) {
  return [
    link({ screen: "try", ...about(query) }, query, { class: "query" }),
    retried_as && hint(`People then found it with “${retried_as}”`),
  ];
}

function trend({ by_period, last }) {
  const columns = by_period.map((searches) => ({ parts: { other: searches } }));
  return h(
    "div.trend",
    { title: `Last searched on ${date(last)}` },
    columnChart(columns, `Last searched on ${date(last)}`),
  );
}

function fixes({ query, synonym, first_hit }) {
  return row(
    synonym && button("Draft a synonym", () => draftSynonym(about(query), ...synonym)),
    first_hit &&
      button("Draft a rule", () => draftRule(about(query), "item_id", first_hit.id), {
        title: "One that sinks the first hit",
      }),
  );
}
