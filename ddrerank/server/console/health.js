// Health: the served build, and how the jobs have gone.

import { api } from "./api.js";
import { bar, empty, figures, h, number, region, section, table, when } from "./dom.js";
import { madeUpQueries } from "./hits.js";

export function healthScreen() {
  const screen = region();
  screen.load(async () => {
    const status = await api("GET", "status");
    const problems = status.problems.map((problem) => h("p.bad", {}, problem));
    return [
      section(
        `Serving build ${status.build}`,
        figures({
          Age: age(status.age_hours),
          Items: number(status.items),
          Users: number(status.users),
          Events: number(status.events),
          Size: status.size_in_bytes ? `${(status.size_in_bytes / 1e6).toFixed(1)} MB` : "unknown",
        }),
        problems.length ? problems : h("p.good", {}, "No problem is known."),
      ),
      section("Jobs, and quality across builds", jobs(status.jobs), status.quality?.made_up_queries && madeUpQueries()),
    ];
  });
  return screen;
}

function age(hours) {
  if (hours < 1) return `${Math.round(hours * 60)} min`;
  return hours < 48 ? `${Math.round(hours)} h` : `${Math.round(hours / 24)} days`;
}

function jobs(history) {
  const styles = { published: "span.good", failed: "span.bad", started: "span.faint" };
  const row = ({ started, ended, state, message, build, quality }) => [
    when(started),
    h(styles[state], {}, ended ? state : "running"),
    ended ? `${Math.round(ended - started)} s` : "",
    build ?? message,
    quality?.text_mrr.toFixed(3),
    quality && [quality.personal_mrr.toFixed(3), bar(quality.personal_mrr)],
  ];
  const header = ["Started", "Result", "Took", "Build", "MRR@10 by text", "MRR@10 personalised"];
  return history.length ? table(header, history.map(row)) : empty("No job has been noted.");
}
