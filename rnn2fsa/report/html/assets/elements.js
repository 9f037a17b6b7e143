// Builds elements. Children that are strings become text, and never markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const element = (name, attributes = {}, ...children) =>
  filled(document.createElement(name), attributes, children);

const shape = (name, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Calls `draw` whenever the node's width changes.
function onWidth(node, draw) {
  let width = node.offsetWidth;
  const check = () => {
    if (node.offsetWidth && node.offsetWidth !== width) draw();
    width = node.offsetWidth;
  };
  addEventListener("resize", check);
  node.closest("details")?.addEventListener("toggle", check);
}
