// Draws the stretch of a run around its current state, for words that leave the picture.

const PATH_REACH = 3;
const PATH_GAP = 130;
const PATH_HEIGHT = 130;
const STATE_HEIGHT = 44;

const clipped = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

// `run` is one of those in machines.js, `symbols` are its word as shown, and `count` were read.
function pathPicture(run, symbols, count) {
  const first = Math.max(Math.min(count - PATH_REACH, symbols.length - 2 * PATH_REACH), 0);
  const last = Math.min(first + 2 * PATH_REACH, symbols.length);
  const [x, y] = [(n) => (n - first + 0.85) * PATH_GAP, PATH_HEIGHT / 2];
  const svg = shape("svg", { class: "path", viewBox: `0 0 ${x(last) + 0.85 * PATH_GAP} ${PATH_HEIGHT}` });
  const radius = 32;

  for (let n = first; n <= Math.min(last + 1, symbols.length); n++) {
    const [from, to] = [x(n - 1) + radius, x(n) - radius];
    const look = n === 0 || n > count ? "" : n === count ? "current" : "passed";
    const symbol = n ? clipped(symbols[n - 1], 9) + (run.output ? `/${clipped(run.output(n), 6)}` : "") : "";
    const arrow = shape("path", { d: `M${from} ${y}H${to}m-8 -4l8 4l-8 4` });
    svg.append(shape("g", { class: `edge ${look}` }, arrow, shape("text", { x: (from + to) / 2, y: y - 9 }, symbol)));
  }
  for (let n = first; n <= last; n++) {
    const state = run.states[n];
    const outline = { x: x(n) - radius, y: y - STATE_HEIGHT / 2, width: 2 * radius, height: STATE_HEIGHT, rx: 22 };
    const name = shape("text", { x: x(n), y: y + 5 }, state === STUCK ? "stuck" : `q${state}`);
    const look = { class: n === count ? "node current" : "node", "data-part": `state-${state}` };
    const output = shape("text", { x: x(n), y: y + STATE_HEIGHT }, clipped(run.outputAt?.(n) ?? "", 14));
    svg.append(shape("g", look, shape("rect", outline), name), output);
  }
  return svg;
}
