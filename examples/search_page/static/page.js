// The page's state is one object, the view. It lives in the address, so that links and Back work.

import { suggestUnder } from "./suggestions.js";
import { detailsView, facetsView, hintView, resultsView } from "./views.js";

const FACETS = ["type", "status", "owner"];

const byId = (id) => document.getElementById(id);

function currentView() {
  const address = new URLSearchParams(location.search);
  return {
    user: address.get("user") === "ben" ? "ben" : "ana",
    query: address.get("query") ?? "",
    page: Number(address.get("page")) || 0,
    least_rows: Number(address.get("least_rows")) || 0,
    group: address.get("group"),
    ticked: Object.fromEntries(FACETS.map((column) => [column, address.getAll(column)])),
  };
}

function addressOf({ ticked, ...plain }) {
  const ticks = FACETS.flatMap((column) => ticked[column].map((value) => [column, value]));
  return `?${new URLSearchParams([...Object.entries(plain).filter(([, value]) => value), ...ticks])}`;
}

async function call(path, body) {
  const headers = { "Content-Type": "application/json", "X-User": currentView().user };
  const reply = await fetch(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.detail);
  byId("error").hidden = true;
  return answer;
}

const actions = {
  change(changes) {
    if (changes.user) byId("details").replaceChildren(...hintView(changes));
    history.pushState(null, "", addressOf({ ...currentView(), page: 0, group: null, ...changes }));
    draw();
  },

  async open(hit) {
    const view = currentView();
    const related = await call("open", { item: hit.id, query: view.query });
    byId("details").replaceChildren(...detailsView(hit, related, view, actions));
    byId("details").scrollIntoView({ block: "nearest" });
  },
};

async function draw() {
  const [view, address] = [currentView(), location.search];
  byId("query").value = view.query;
  document.querySelector(`[name=user][value=${view.user}]`).checked = true;
  const result = await call("search", view);
  if (address !== location.search) return; // A later search has overtaken this one.
  byId("results").replaceChildren(...resultsView(result, view, actions));
  byId("facets").replaceChildren(...facetsView(result, view, actions));
}

document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  actions.change({ query: byId("query").value });
};
byId("users").onchange = (event) => actions.change({ user: event.target.value });
window.onpopstate = draw;
window.onunhandledrejection = (event) => {
  event.preventDefault();
  Object.assign(byId("error"), { hidden: false, textContent: event.reason.message });
};
suggestUnder(byId("query"), byId("suggestions"), {
  fetchHits: async (query) => (await call("suggest", { query })).hits,
  onChoice(hit) {
    actions.change({ query: hit.source.name });
    actions.open(hit);
  },
});
byId("details").replaceChildren(...hintView(currentView()));
draw();
