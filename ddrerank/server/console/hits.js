// Lists of hits, with how far each moved and why.

import { bar, empty, h, number } from "./dom.js";

const strength = ({ factor }) => Math.abs(Math.log(factor));
const SHORT = { notation: "compact", maximumSignificantDigits: 2 };

export function plainHits(hits) {
  const line = (hit, index) =>
    h("li", {}, h("span.faint", {}, index + 1), h("div", {}, title(hit), description(hit)));
  return hits.length ? h("ol.hits", {}, hits.map(line)) : empty("Nothing matches.");
}

/** `textDepth` is how deep the text order was read, or undefined where there is no text order. */
export function placedHits(placed, { textDepth, reasons = Infinity } = {}) {
  const fullBar = Math.max(1, ...placed.flatMap((each) => each.reasons.map(strength)));
  const line = (each) =>
    h(
      "li",
      {},
      h("span.faint", {}, each.rank ? number(each.rank) : "deep"),
      title(each.hit),
      textDepth && movement(each, textDepth),
      each.reasons.slice(0, reasons).map((why) => reason(why, fullBar)),
    );
  return placed.length ? h("ol.hits", {}, placed.map(line)) : empty("Nothing matches.");
}

const title = (hit) => h("b", {}, hit.id);
const description = (hit) => h("div.faint.line", {}, hit.source.description);

function reason(why, fullBar) {
  const [size, times] = [strength(why) / fullBar, `×${why.factor.toLocaleString("en", SHORT)}`];
  return h("div.reason", {}, bar(size, why.factor < 1), h("span", {}, times), h("span", {}, why.words));
}

function movement({ rank, text_rank: before }, textDepth) {
  if (!rank) return null;
  if (!before) return h("span.good", {}, `▲ from below ${number(textDepth)}`);
  if (before === rank) return h("span.faint", {}, "same place");
  const [style, arrow] = before > rank ? ["good", "▲ up"] : ["bad", "▼ down"];
  return h(`span.${style}`, {}, `${arrow} ${number(Math.abs(before - rank))}`);
}

export function found({ total, total_is_exact, matching, reason, notice }) {
  const loosely = matching && matching !== "exact" ? `, the first as a ${matching} match` : "";
  const impersonal = reason ? ` Not personalised: ${reason}.` : "";
  return h("p.faint", {}, `${number(total)}${total_is_exact ? "" : "+"} found${loosely}.${impersonal} ${notice ?? ""}`);
}

export const madeUpQueries = () =>
  h("p.faint", {}, "The log has too few queries, so they were made up from the items' names. Real searches may do better or worse.");
