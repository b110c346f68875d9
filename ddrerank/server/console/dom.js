// Building blocks. Strings only ever become text nodes, so no name or query can become markup.

/** An element. `spec` is a tag with optional classes, such as "p.faint". */
export function h(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const section = (title, ...children) => h("section", {}, h("h2", {}, title), children);
export const empty = (text) => h("p.empty", {}, text);
export const field = (label, control) => h("label", {}, label, control);
export const button = (label, onclick) => h("button", { type: "button", onclick }, label);
export const number = (value) => value.toLocaleString("en");
export const when = (seconds) =>
  new Date(seconds * 1000).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function form(submitLabel, onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h("form.row", { onsubmit }, children, h("button.primary", {}, submitLabel));
}

export function table(header, rows) {
  const line = (tag, cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));
  return h("table", {}, line("th", header), rows.map((cells) => line("td", cells)));
}

export function figures(values) {
  const figure = ([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value));
  return h("dl.figures", {}, Object.entries(values).map(figure));
}

export function bar(share, isDown = false) {
  const element = h(isDown ? "span.bar.down" : "span.bar");
  element.style.width = `${Math.min(share, 1) * 100}%`;
  return h("span", { ariaHidden: "true" }, element);
}

/**
 * A part of the page that is filled by `load(work)`, with loading and error states.
 * One load runs at a time; of those asked for meanwhile, only the last follows.
 */
export function region(...initial) {
  const element = h("div", { ariaLive: "polite" }, initial);
  let next = null;
  element.load = async (work) => {
    next = work;
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    while (next) {
      const current = next;
      next = null;
      try {
        element.replaceChildren(...present([await current()]));
      } catch (error) {
        element.replaceChildren(h("p.error", { role: "alert" }, error.message));
      }
    }
    element.ariaBusy = "false";
  };
  return element;
}
