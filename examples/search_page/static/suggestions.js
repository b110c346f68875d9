// The list under the search box, for the mouse and the keyboard.

import { element, title } from "./views.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1 };

export function suggestUnder(input, list, { fetchHits, onChoice }) {
  let hits = [];
  let active = -1;
  let latestCall = 0;

  function show(found, position = -1) {
    [hits, active] = [found, position];
    const option = (hit, index) => {
      // A click would come after the box has lost the focus, and the list has closed.
      const properties = { id: `option-${index}`, role: "option", onmousedown: () => choose(hit) };
      return element("li", { ...properties, ariaSelected: index === active }, title(hit));
    };
    list.replaceChildren(...hits.map(option));
    list.hidden = hits.length === 0;
    input.ariaExpanded = !list.hidden;
    input.setAttribute("aria-activedescendant", active < 0 ? "" : `option-${active}`);
  }

  function close() {
    latestCall += 1;
    show([]);
  }

  function choose(hit) {
    close();
    onChoice(hit);
  }

  input.onfocus = input.oninput = async () => {
    const call = (latestCall += 1);
    const found = await fetchHits(input.value);
    if (call === latestCall) show(found);
  };
  input.onblur = close;
  input.onkeydown = (event) => {
    if (event.key in STEPS && hits.length > 0) {
      event.preventDefault();
      show(hits, Math.min(Math.max(active + STEPS[event.key], -1), hits.length - 1));
    } else if (event.key === "Enter" && active >= 0) {
      event.preventDefault();
      choose(hits[active]);
    } else if (event.key === "Enter" || event.key === "Escape") {
      close();
    }
  };
}
