// Items and lists of hits, with how far each moved and why it is where it is.

import { h } from "../dom.js";
import { count, fixed, number, signed } from "../format.js";
import { bar, breakable, empty, hint, warning } from "./layout.js";

const GAINS_NAMED = 2;
const LOSSES_NAMED = 1;

export function itemName({ id, name, parent }) {
  const isSpeltOut = id === name || id === `${parent}.${name}`;
  const details = [parent && `in ${parent}`, !isSpeltOut && `id ${id}`].filter(Boolean).join(" · ");
  return h(
    "span.item",
    { title: id },
    h("b", {}, breakable(name)),
    details && [" ", h("span.faint", {}, breakable(details))],
  );
}

/** `depth` is how far the order compared with was read. Without it, no move is shown. */
export function hitList(hits, { depth, isBrief = false } = {}) {
  const fullBar = Math.max(
    1,
    ...hits.flatMap((hit) => hit.reasons.map((each) => Math.abs(each.points))),
  );
  const line = (hit) => {
    const reasons = h(
      "div.reasons",
      {},
      hit.reasons.map((each) => reason(each, fullBar)),
    );
    const lead = hit.lead && leadWords(hit.lead);
    return h(
      "li",
      {},
      h("span.faint", {}, hit.rank ? number(hit.rank) : "…"),
      itemName(hit.item),
      h(
        "span.standing",
        {},
        depth && movement(hit, depth),
        " ",
        h("b.points", {}, `${fixed(hit.points, 2)} points`),
      ),
      isBrief
        ? h("details", {}, h("summary.lead", {}, lead ?? "Its points"), reasons)
        : [reasons, lead && h("p.lead", {}, lead)],
    );
  };
  return hits.length ? h("ol.hits", {}, hits.map(line)) : empty("Nothing matches.");
}

/** Hits of the order that was compared with, each with the place that it has now. */
export function comparedList(hits, depth) {
  const now = ({ rank }) => (rank ? `now ${number(rank)}` : `now below ${number(depth)}`);
  const line = (hit) =>
    h(
      "li",
      {},
      h("span.faint", {}, hit.before),
      itemName(hit.item),
      h("span.standing.faint", {}, now(hit)),
    );
  return hits.length ? h("ol.hits", {}, hits.map(line)) : empty("Nothing matches.");
}

const spelt = (label) => (label.startsWith("rule ") ? label : label.replaceAll("_", " "));

function reason({ label, points, words }, fullBar) {
  const text = h("span", {}, h("b", {}, spelt(label)), ": ", words);
  return h(
    "div.reason",
    {},
    h("span.points", {}, signed(points, 2)),
    bar(points / fullBar, points < 0),
    text,
  );
}

function leadWords({ points, by_label }) {
  if (points <= 0) return "Level with the next. Ties go to the more popular item.";
  const gaps = Object.entries(by_label);
  const gains = gaps.filter(([, gap]) => gap > 0);
  const losses = gaps.filter(([, gap]) => gap < 0).reverse();
  const parts = [
    `Ahead of the next by ${amount(points)}`,
    gains.length > 0 && `from ${largest(gains, GAINS_NAMED)}`,
    losses.length > 0 && `despite ${largest(losses, LOSSES_NAMED)}`,
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}

/** The first few by name and the rest as one, so that the sentence still adds up. */
function largest(gaps, most) {
  const rest = gaps.slice(most).reduce((sum, [, gap]) => sum + gap, 0);
  const named = gaps.length > most + 1 ? [...gaps.slice(0, most), ["others", rest]] : gaps;
  return named.map(([label, gap]) => `${spelt(label)} (${amount(gap)})`).join(", ");
}

const amount = (value) => (Math.abs(value) < 0.005 ? "under 0.01" : fixed(Math.abs(value), 2));

function movement({ rank, before }, depth) {
  if (!rank) return h("span.faint", {}, `below ${number(depth)}`);
  if (!before) return h("span.good", {}, `▲ not in the first ${number(depth)} before`);
  if (before === rank) return h("span.faint", {}, "same place");
  return before > rank
    ? h("span.good", {}, `▲ up from ${number(before)}`)
    : h("span.bad", {}, `▼ down from ${number(before)}`);
}

export function armNote(user, experiment, arm) {
  return (
    experiment &&
    warning(
      `${user} is in the ${arm} arm of the experiment ${experiment}, and this is what that arm gets.`,
    )
  );
}

export function trialNotes({ user, experiment, result }) {
  const { total, total_is_exact, matching, reason: impersonal, notice, variant } = result;
  const loosely = matching && matching !== "exact" ? `, the first as a ${matching} match` : "";
  return [
    armNote(user, experiment, variant),
    hint(
      `${total_is_exact ? "" : "At least "}${count(total, "item")} found${loosely}. `,
      impersonal && `Not personalised: ${impersonal}. `,
      notice,
    ),
  ];
}

export const POINTS_NOTE =
  "A hit's reasons add up to its points. Each point multiplies its score by 2.7.";
