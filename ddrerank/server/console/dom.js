// Describe a page as plain objects, and bring the real one in line with that.
// Strings only ever become text nodes and attribute values, so no name or query can become markup.

/**
 * The description of an element. `spec` is a tag with optional classes, such as "p.faint".
 *
 * Properties are attributes, apart from handlers (`onclick`), `value`, `style` (an object),
 * `key` (another one makes a new element) and `mounted` (called once with a new element).
 */
export function h(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const names = [...classes, properties.class].filter(Boolean).join(" ");
  return {
    tag,
    properties: { ...properties, class: names || null },
    children: children.flat(Infinity).map(child),
  };
}

// A child that is left out still holds its place, so that those after it keep their elements.
function child(value) {
  if (value?.tag) return value;
  return value || value === 0 ? String(value) : "";
}

/** A function that makes `root` hold these children. Elements are kept, and with them the focus. */
export function drawer(root) {
  let drawn = [];
  return (children) => {
    const wanted = children.map(child);
    patchChildren(root, drawn, wanted);
    drawn = wanted;
  };
}

function patchChildren(parent, before, after) {
  const nodes = [...parent.childNodes];
  nodes.slice(after.length).forEach((node) => node.remove());
  after.forEach((wanted, index) => {
    const [node, old] = [nodes[index], before[index]];
    if (!node) parent.append(create(wanted));
    else if (isSameElement(old, wanted)) patch(node, old, wanted);
    else if (old !== wanted) node.replaceWith(create(wanted));
  });
}

const isSameElement = (old, wanted) =>
  wanted.tag && wanted.tag === old?.tag && wanted.properties.key === old.properties.key;

function create(wanted) {
  if (!wanted.tag) return document.createTextNode(wanted);
  const element = document.createElement(wanted.tag);
  patch(element, { properties: {}, children: [] }, wanted);
  if (wanted.properties.mounted) queueMicrotask(() => wanted.properties.mounted(element));
  return element;
}

function patch(element, old, wanted) {
  patchChildren(element, old.children, wanted.children);
  const { key, mounted, value, style, ...others } = { ...old.properties, ...wanted.properties };
  for (const name of Object.keys(others)) {
    if (wanted.properties[name] !== old.properties[name])
      set(element, name, wanted.properties[name]);
  }
  for (const name of Object.keys({ ...old.properties.style, ...style })) {
    element.style[name] = wanted.properties.style?.[name] ?? "";
  }
  // Last, since a value must fit the element's options and limits.
  if (value !== undefined && element.value !== String(value)) element.value = value;
}

function set(element, name, value) {
  if (name.startsWith("on")) element[name] = value ?? null;
  else if (value === false || value === null || value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
}
