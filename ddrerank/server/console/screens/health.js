// Health: the served build, and how the jobs have gone.

import { h } from "../dom.js";
import { age, clock, fixed, number, time } from "../format.js";
import { reply } from "../model/replies.js";
import { MADE_UP_NOTE, MRR_NOTE } from "../parts/changes.js";
import { card, empty, figures, hint, loaded, table, verdict } from "../parts/layout.js";

const REFRESH_SECONDS = 10;

export function healthScreen() {
  const status = reply("status", { path: "status" }, { everySeconds: REFRESH_SECONDS });
  return loaded(status, (data) => [build(data, status.at), jobs(data)]);
}

function build(
  { build: name, built_at, age_hours, items, users, events, size_in_bytes, problems },
  checked,
) {
  return card(
    `Serving build ${name}`,
    problems.length
      ? problems.map((words) => verdict("worse", words))
      : verdict("better", "No problem is known."),
    figures(
      ["Age", age(age_hours), `Built ${time(built_at)}`],
      ["Items", number(items), "That a search can find"],
      ["Users", number(users), "With a profile in this build"],
      ["Events", number(events), "That it learned from"],
      [
        "Size",
        size_in_bytes ? `${fixed(size_in_bytes / 1e6, 1)} MB` : "unknown",
        "Of this build in the store",
      ],
    ),
    checked && hint(`Checked at ${clock(checked, 8)}, and again every ${REFRESH_SECONDS} seconds.`),
  );
}

function jobs({ jobs: history, quality: served }) {
  const tones = { published: "good", failed: "bad" };
  const line = ({ started, ended, state, message, build: name, quality }) => [
    h("time", {}, time(started)),
    h("span", { class: tones[state] }, ended ? state : "running"),
    ended && `${number(Math.round(ended - started))} s`,
    name ?? message,
    quality && fixed(quality.text_mrr, 3),
    quality && fixed(quality.personal_mrr, 3),
  ];
  const header = ["Started", "Result", "Took", "Build", "MRR@10 by text", "MRR@10 personalised"];
  return card(
    "Jobs, and quality across builds",
    history.length ? table(header, history.map(line)) : empty("No job has been noted."),
    hint(
      `MRR@10: ${MRR_NOTE} Each build measures it on past searches that its fit did not see. `,
      served?.made_up_queries && MADE_UP_NOTE,
    ),
  );
}
