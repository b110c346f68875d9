// User: what ddrerank knows of one person, and the ways to make it forget them.

import { h } from "../dom.js";
import { count, number, percent, time } from "../format.js";
import { LONG_SECONDS } from "../model/api.js";
import { send } from "../model/live.js";
import { confirm, notify } from "../model/prompts.js";
import { reply } from "../model/replies.js";
import { state } from "../model/state.js";
import { button } from "../parts/controls.js";
import { armNote, hitList, itemName, POINTS_NOTE } from "../parts/hits.js";
import { bar, card, empty, hint, loaded, row, table, warning } from "../parts/layout.js";
import { subjectForm, userField } from "../parts/subject.js";

const ERASED =
  "Their profile, recorded events and logged searches are deleted, under all of their ids. This cannot be undone.";
const ACTIONS = {
  forget: {
    label: "Erase",
    question: (user) => `Erase ${user}`,
    effect: `${ERASED} Events that are recorded later start a new history.`,
  },
  "opt-out": {
    label: "Opt out",
    question: (user) => `Opt ${user} out`,
    effect: `${ERASED} Nothing more of theirs is kept until they opt in.`,
  },
  "opt-in": {
    label: "Opt in",
    question: (user) => `Opt ${user} in`,
    effect:
      "From now on their events count, from every source. Nothing that was erased comes back.",
  },
};

export function userScreen() {
  const { user } = state.view;
  return [
    h(
      "section",
      {},
      subjectForm("Show", userField()),
      hint("Each look at a person's history is logged with your name."),
    ),
    user
      ? loaded(reply("person", { path: "user", body: { user } }), details)
      : empty("Pick a user to see their history."),
  ];
}

function details(person) {
  const recommended = card(
    "Recommended",
    armNote(person.user, person.experiment, person.arm),
    person.impersonal && hint(`Not personalised: ${person.impersonal}.`),
    hitList(person.recommended, { isBrief: true }),
    hint(POINTS_NOTE),
  );
  return h(
    "div.columns",
    {},
    h("div", {}, standing(person), schemas(person), history(person)),
    recommended,
  );
}

function standing({ user, erased, has_opted_out, ignores_exports, kept_items }) {
  const offer = (path) => button(`${ACTIONS[path].label}…`, () => ask(path, user));
  return card(
    user,
    has_opted_out && warning("They have opted out, so nothing of theirs is kept."),
    !has_opted_out && !kept_items && empty("They have no history."),
    erased &&
      hint(
        `Nothing from before ${time(erased)} counts. `,
        ignores_exports && "Nor do exports, until they opt in.",
      ),
    row(!has_opted_out && [offer("forget"), offer("opt-out")], ignores_exports && offer("opt-in")),
  );
}

function ask(path, user) {
  const { question, effect } = ACTIONS[path];
  const act = async () => {
    const gone = await send({ path, body: { user }, seconds: LONG_SECONDS });
    if (!gone) return notify(`Events of ${user} count from now on.`);
    const recorded = count(gone.recorded_events, "event or search", "events and searches");
    notify(`Erased ${user}: a profile of ${count(gone.items, "item")}, and ${recorded}.`);
  };
  const answer = question(user);
  confirm({
    title: `${answer}?`,
    body: () => h("p", {}, effect),
    answer,
    act,
    isDangerous: path !== "opt-in",
  });
}

function schemas({ schemas: shares, kept_items, is_profile_full }) {
  if (!shares.length) return null;
  const rows = shares.map(({ schema, share }) => [itemName(schema), percent(share), bar(share)]);
  const counted = is_profile_full
    ? `Only the ${number(kept_items)} items that their profile keeps are counted: the latest and the most used.`
    : `Of their use of the ${count(kept_items, "item")} in their profile.`;
  return card("Schemas", table(["Schema", "Share", ""], rows), hint(counted));
}

function history({ history: uses, is_weighted }) {
  if (!uses.length) return null;
  const rows = uses.map((use) => [
    itemName(use.item),
    number(use.times),
    h("time", {}, time(use.last)),
  ]);
  return card(
    "Latest items",
    table(["Item", is_weighted ? "Weight" : "Times", "Last used"], rows),
    is_weighted && hint("Each action counts with its weight in the setting action_weights."),
  );
}
