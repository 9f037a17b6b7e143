// The two charts of an extraction. Both are drawn at the width that they get.

const CHART_HEIGHT = 300;

const swatch = (colour) => element("i", { style: `background: ${colour}` });

function roundStep(largest) {
  const power = 10 ** Math.floor(Math.log10(largest / 5));
  return power * [1, 2, 5, 10].find((factor) => 5 * factor * power >= largest);
}

// `series` are {name, values, colour, isBaseline}.
function drawErrors(box, { ranges, unit }, series) {
  const [width, left, top, bottom] = [box.clientWidth, 52, 10, CHART_HEIGHT - 62];
  const largest = Math.max(...series.flatMap((each) => each.values), 0.001);
  const step = roundStep(largest);
  const ticks = Math.ceil(largest / step - 1e-9);
  const x = (n) => left + ((width - left) * (n + 0.5)) / ranges.length;
  const y = (value) => bottom - ((bottom - top) * value) / (ticks * step);
  const label = `Error against ${unit} length. The table below has its figures.`;
  const svg = shape("svg", { width, height: CHART_HEIGHT, role: "img", "aria-label": label });
  for (let tick = 0; tick <= ticks; tick++) {
    const [value, level] = [Number((tick * step * (unit === "word" ? 100 : 1)).toPrecision(3)), y(tick * step)];
    svg.append(
      shape("path", { class: "grid", d: `M${left} ${level}H${width}` }),
      shape("text", { x: left - 6, y: level + 4, "text-anchor": "end" }, unit === "word" ? `${value}%` : value),
    );
  }
  ranges.forEach((name, n) => {
    const transform = `translate(${x(n) + 6} ${bottom + 14}) rotate(-35)`;
    svg.append(shape("text", { transform, "text-anchor": "end" }, name));
  });
  const middle = { x: (left + width) / 2, y: CHART_HEIGHT - 3, "text-anchor": "middle" };
  svg.append(shape("text", middle, `symbols in the ${unit}`));
  for (const { values, colour, isBaseline } of series.toReversed()) {
    const points = values.map((value, n) => `${x(n)},${y(value)}`).join(" ");
    const look = { fill: "none", stroke: colour, "stroke-width": 2, "stroke-dasharray": isBaseline ? "5 4" : "none" };
    const dots = values.map((value, n) => shape("circle", { cx: x(n), cy: y(value), r: isBaseline ? 2 : 3.5, fill: colour }));
    svg.append(shape("polyline", { points, ...look }), ...dots);
  }
  const names = series.map(({ name, colour }) => element("span", {}, swatch(colour), name));
  box.replaceChildren(svg, element("div", { class: "legend" }, ...names));
}

function errorTable({ ranges, counts, unit }, series) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((text) => element(tag, { class: "number" }, text)));
  const figure = (value, n) => (unit === "word" ? `${(100 * value).toFixed(Number(counts[n] >= 500))}%` : value.toFixed(5));
  const rows = ranges.map((name, n) => row("td", [name, counts[n], ...series.map((each) => figure(each.values[n], n))]));
  return element("table", {}, row("th", ["Length", "Count", ...series.map((each) => each.name)]), ...rows);
}

// Pressing a name in the legend leaves only its points coloured.
function drawHidden(box, points, { names, colours }) {
  const [width, margin] = [Math.max(box.clientWidth, 100), 22];
  const place = ([x, y]) => [margin + x * (width - 2 * margin), margin + y * (CHART_HEIGHT - 2 * margin)];
  const label = "Hidden states in a plane, coloured by the automaton's state";
  const svg = shape("svg", { width, height: CHART_HEIGHT, role: "img", "aria-label": label });
  svg.append(shape("rect", { class: "grid", x: 0.5, y: 0.5, width: width - 1, height: CHART_HEIGHT - 1, rx: 8 }));
  const [legend, captions, taken] = [element("div", { class: "legend" }), [], []];
  const groups = [...names.keys(), -1].flatMap((number) => {
    const own = points.filter((_, n) => colours[n] === number).map(place);
    if (!own.length) return [];
    const colour = number < 0 ? "var(--other)" : `var(--c${number})`;
    const group = shape("g", { fill: colour, "fill-opacity": 0.65 }, ...own.map(([cx, cy]) => shape("circle", { cx, cy, r: 2.8 })));
    const button = element("button", { type: "button", "aria-pressed": false }, swatch(colour), names[number] ?? "others");
    button.addEventListener("click", () => {
      const isAlone = button.ariaPressed === "false";
      for (const each of legend.children) each.ariaPressed = isAlone && each === button;
      for (const each of groups) each.style.opacity = isAlone && each !== group ? 0.07 : 1;
    });
    legend.append(button);
    const [x, y] = own.toSorted((a, b) => a[0] - b[0])[own.length >> 1];
    const reach = 4.5 * (names[number]?.length ?? 0);
    if (number >= 0 && taken.every(([a, b]) => Math.abs(a - x) > 2 * reach || Math.abs(b - y) > 16)) {
      taken.push([x, y]);
      const spot = { x: Math.min(Math.max(x, reach), width - reach), y: y - 7, "text-anchor": "middle" };
      captions.push(shape("text", { class: "name", ...spot }, names[number]));
    }
    return [group];
  });
  svg.append(...groups.toSorted((a, b) => b.children.length - a.children.length), ...captions);
  box.replaceChildren(svg, legend);
}
