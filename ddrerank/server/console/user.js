// User: what ddrerank knows of one person.

import { api } from "./api.js";
import { bar, empty, form, h, number, region, section, table, when } from "./dom.js";
import { placedHits } from "./hits.js";
import { subject, userField } from "./subject.js";

export function userScreen() {
  const details = region();
  const show = () => details.load(person);
  show();
  const notice = h("p.faint", {}, "Each look at a person's history is logged with your name.");
  return [h("section", {}, form("Show", show, userField()), notice), details];
}

async function person() {
  const { user } = subject;
  if (!user.trim()) return empty("Pick a user to see their history.");
  const { history, schemas, recommended } = await api("POST", "user", { user });
  const uses = history.map((use) => [use.item, number(use.times), when(use.last)]);
  const homes = Object.entries(schemas).sort((a, b) => b[1] - a[1]);
  const shares = homes.map(([name, share]) => [name, `${Math.round(100 * share)}%`, bar(share)]);
  const known = uses.length
    ? [
        shares.length > 0 && section("Schemas", table(["Schema", "Share of use", ""], shares)),
        section("Latest items", table(["Item", "Times", "Last opened"], uses)),
      ]
    : section("History", empty(`${user} has no history, and gets what anyone would.`));
  const suggested = section("Recommended", placedHits(recommended, { reasons: 3 }));
  return h("div.columns.even", {}, h("div", {}, known), suggested);
}
