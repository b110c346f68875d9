// A chart of stacked columns.

import { h } from "../dom.js";

/** Each column is `{title, parts}`. A part's name is its class, and the first is at the bottom. */
export function columnChart(columns, description) {
  const total = ({ parts }) => Object.values(parts).reduce((sum, value) => sum + value);
  const highest = Math.max(1, ...columns.map(total));
  const part = ([name, value]) =>
    h("span", { class: name, style: { height: `${(100 * value) / highest}%` } });
  const column = ({ title, parts }) => h("div", { title }, Object.entries(parts).map(part));
  return h("div.chart", { role: "img", "aria-label": description }, columns.map(column));
}

export function legend(labels) {
  const entry = ([name, label]) => h("span", {}, h("i", { class: name }), label);
  return h("p.legend", {}, Object.entries(labels).map(entry));
}
