// Draws ddrerank's results. All text goes in as text nodes, so none of it can become markup.

const ROW_COUNTS = { Any: 0, "1,000 or more": 1e3, "1 million or more": 1e6 };
const RELATED = { use: "People also use", lineage: "Upstream and downstream", text: "Similar text" };
const PAGE_SIZE = 8;
const COLUMNS_SHOWN = 4;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const button = (className, onclick, ...text) => element("button", { className, onclick }, ...text);
const chip = (className, text) => text && element("span", { className: `chip ${className}` }, text);

/** A column of a hit, or a part of it, with what matched in <mark>. */
function marked(hit, column, part) {
  // The offsets count code points, and a JavaScript string counts UTF-16 units.
  const letters = Array.from(hit.source[column] ?? "");
  const [first, last] = part ?? [0, letters.length];
  const text = (start, end) => letters.slice(start, end).join("");
  const pieces = [first > 0 && "… "];
  let place = first;
  for (const [start, end] of hit.highlights[column] ?? []) {
    if (start < first || end > last) continue;
    pieces.push(text(place, start), element("mark", {}, text(start, end)));
    place = end;
  }
  return [...pieces, text(place, last), last < letters.length && " …"];
}

export function title(hit) {
  const schema = hit.source.parent_id && [...marked(hit, "parent_id"), "."];
  return [element("span", { className: "schema" }, schema), ...marked(hit, "name")];
}

function hitView(hit, actions) {
  const { type, status, owner, rows } = hit.source;
  const size = rows && `${Intl.NumberFormat("en", { notation: "compact" }).format(rows)} rows`;
  const columns = hit.columns.slice(0, COLUMNS_SHOWN).map((name) => chip("column", name));
  const listGroup = () => actions.change({ group: hit.group });
  return element(
    "li",
    {},
    element("h3", {}, button("title", () => actions.open(hit), title(hit))),
    element("span", { className: "facts" }, [type, owner, size].filter(Boolean).join(" · ")),
    element(
      "p",
      {},
      marked(hit, "description", hit.passage),
      status === "deprecated" && chip("warning", status),
      columns,
      hit.group_size > 1 && button("chip", listGroup, `${hit.group_size - 1} more versions`),
    ),
  );
}

export function resultsView(result, view, actions) {
  const total = `${result.total.toLocaleString("en")}${result.total_is_exact ? "" : "+"}`;
  const turn = (pages) => () => actions.change({ page: view.page + pages, group: view.group });
  return [
    element(
      "p",
      { className: "summary", role: "status" },
      result.total ? `${total} found, in the order that suits ${view.user}` : "Nothing was found.",
      view.group && button("chip", () => actions.change({}), "Back to all tables"),
    ),
    element("ol", {}, result.hits.map((hit) => hitView(hit, actions))),
    element(
      "p",
      { className: "pages" },
      view.page > 0 && button("chip", turn(-1), "Previous"),
      (view.page + 1) * PAGE_SIZE < result.total && button("chip", turn(1), "Next"),
    ),
  ];
}

function choice(type, label, checked, onchange, count) {
  const counted = count !== undefined && element("small", {}, count.toLocaleString("en"));
  return element("label", {}, element("input", { type, checked, onchange }), label, counted);
}

function facetView(column, counts, view, actions) {
  const ticked = view.ticked[column] ?? [];
  const toggle = (value) => () => {
    const values = ticked.includes(value) ? ticked.filter((v) => v !== value) : [...ticked, value];
    actions.change({ ticked: { ...view.ticked, [column]: values } });
  };
  // A ticked value stays on show when nothing has it any more, so that it can be unticked.
  const boxes = [...new Set([...Object.keys(counts), ...ticked])].map((value) =>
    choice("checkbox", value, ticked.includes(value), toggle(value), counts[value] ?? 0),
  );
  return boxes.length > 0 && element("fieldset", {}, element("legend", {}, column), boxes);
}

export function facetsView(result, view, actions) {
  const sizes = Object.entries(ROW_COUNTS).map(([label, least_rows]) =>
    choice("radio", label, view.least_rows === least_rows, () => actions.change({ least_rows })),
  );
  const facets = Object.entries(result.facets).map((each) => facetView(...each, view, actions));
  return [...facets.filter(Boolean), element("fieldset", {}, element("legend", {}, "rows"), sizes)];
}

export function detailsView(hit, related, view, actions) {
  const link = (other) => element("li", {}, button("title", () => actions.open(other), title(other)));
  const lists = Object.entries(RELATED)
    .filter(([by]) => related[by].hits.length > 0)
    .flatMap(([by, name]) => [element("h3", {}, name), element("ul", {}, related[by].hits.map(link))]);
  return [
    element("h2", {}, hit.id),
    element("p", {}, hit.source.description),
    element("p", {}, (hit.source.keywords ?? []).map((name) => chip("", name))),
    element(
      "p",
      { className: "recorded" },
      `This click now counts for ${view.user}. `,
      button("title", () => actions.change({}), "Search again"),
    ),
    ...lists,
  ];
}

export function hintView(view) {
  const other = view.user === "ana" ? "ben" : "ana";
  const hint = `Open a table far down the list, then search again to see it rise. Then be ${other}.`;
  return [element("p", { className: "hint" }, hint)];
}
