// Joins the parts of the page.

const byId = (id) => document.getElementById(id);
const explorers = new Map([...document.querySelectorAll(".explorer")].map((root) => [root.id, new Explorer(root)]));

function setUpLadder(ladder, { rule, errors, hidden }) {
  const chosen = () => Number(byId("rungs").querySelector(":checked").value);
  const draw = () => {
    const { title } = ladder.exhibits[chosen()];
    byId("rung-title").textContent = title[0].toUpperCase() + title.slice(1);
    if (errors) {
      const curve = (number, colour) => ({ name: ladder.exhibits[number].title, values: errors.curves[number], colour });
      const baseline = { name: errors.baseline_name, values: errors.baseline, colour: "var(--faint)", isBaseline: true };
      const curves = [curve(rule, "var(--c0)"), ...(chosen() === rule ? [] : [curve(chosen(), "var(--c1)")]), baseline];
      const series = curves.filter((each) => each.values.length);
      drawErrors(byId("errors"), errors, series);
      byId("error-table").replaceChildren(errorTable(errors, series));
    }
    if (hidden) {
      drawHidden(byId("hidden"), hidden.points, hidden.colourings[byId("colouring").value === "rule" ? rule : chosen()]);
    }
  };
  byId("rungs").addEventListener("change", () => {
    ladder.choose(chosen());
    draw();
  });
  for (const row of byId("rungs").querySelectorAll("tbody tr")) {
    // While capturing, so that a rung is chosen before its counterexample is stepped.
    row.addEventListener("click", (event) => event.target.closest("label") || row.querySelector("input").click(), true);
  }
  byId("colouring")?.addEventListener("change", draw);
  onWidth(document.body, draw);
  draw();
}

for (const button of document.querySelectorAll("button.word")) {
  button.addEventListener("click", () => explorers.get(button.dataset.explorer).take(button.dataset.word, button.dataset.network));
}
if (explorers.has("ladder")) setUpLadder(explorers.get("ladder"), JSON.parse(byId("charts").text));
