// Cards, tables, figures and the states of a reply.

import { h } from "../dom.js";
import { reload } from "../model/replies.js";
import { button } from "./controls.js";

export const card = (title, ...children) => h("section", {}, h("h2", {}, title), children);
export const hint = (...children) => h("p.hint", {}, children);
export const empty = (text) => h("p.empty", {}, text);
export const warning = (text) => h("p.warning", {}, text);
export const problem = (...children) => h("p.problem", { role: "alert" }, children);
export const row = (...children) => h("div.row", {}, children);

/** A long name may then wrap after an underscore or a dot, and not in the middle of a word. */
export const breakable = (text) => text.split(/(?<=[_.=])/).map((part) => [part, h("wbr")]);

/** On a phone, each row of a wide table becomes a block of labelled cells. */
export function table(header, rows, { isWide = header.length > 3 } = {}) {
  const line = (cells) =>
    h(
      "tr",
      {},
      cells.map((cell, n) => h("td", { "data-label": n > 0 && header[n] }, cell)),
    );
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      header.map((title) => h("th", {}, title)),
    ),
  );
  return h(isWide ? "table.wide" : "table", {}, head, h("tbody", {}, rows.map(line)));
}

/** Each is `[label, value, what it means]`. */
export function figures(...entries) {
  const figure = ([label, value, meaning]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value), meaning && h("dd.hint", {}, meaning));
  return h("dl.figures", {}, entries.map(figure));
}

export function bar(share, isNegative = false) {
  const style = { width: `${Math.min(Math.abs(share), 1) * 100}%` };
  return h(
    "span.track",
    { "aria-hidden": true },
    h(isNegative ? "span.bar.negative" : "span.bar", { style }),
  );
}

/** Only a clear outcome has a colour, and it always has words too. */
export function verdict(outcome, words) {
  return h("p.verdict", { class: { better: "good", worse: "bad" }[outcome] }, words);
}

/** What `describe` makes of a reply's data, or else why there is none. */
export function loaded({ data, error, isLoading, isSlow }, describe) {
  const content = () => {
    if (error) return problem(error, " ", button("Try again", reload));
    return data === undefined ? empty("Loading…") : describe(data);
  };
  return h(
    "div",
    { "aria-busy": isLoading },
    isSlow && h("p.warning", { role: "status" }, "Still waiting for the server…"),
    h("div.content", {}, content()),
  );
}
