// Runs a word on each kind of automaton. A run has the `states` from the start on, the `answer`
// for the whole word, and `detail(n)` on where it stands after n symbols.

const STUCK = -1;

function walk({ initial, tables }, word) {
  const states = [initial];
  for (const symbol of word) states.push(tables.targets[states.at(-1)][tables.groups[symbol]]);
  return states;
}

function runMoore(exhibit, word) {
  const { names, outputs } = exhibit.tables;
  const states = walk(exhibit, word);
  const output = (n) => names[outputs[states[n]]];
  return { states, answer: output(word.length), outputAt: output, detail: (n) => `Output here: ${output(n)}.` };
}

function runMealy(exhibit, word) {
  const { names, outputs, groups } = exhibit.tables;
  const states = walk(exhibit, word);
  const output = (n) => names[outputs[states[n - 1]][groups[word[n - 1]]]];
  const answer = word.length ? output(word.length) : "no output";
  return { states, answer, output, detail: (n) => (n ? `Last output: ${output(n)}.` : "") };
}

function runProbabilistic(exhibit, word, alphabet) {
  const { chances, ends, groups } = exhibit.tables;
  const states = walk(exhibit, word);
  let digits = ends ? Math.log10(ends[states.at(-1)]) : 0;
  word.forEach((symbol, n) => (digits += Math.log10(chances[states[n]][groups[symbol]])));
  const power = Math.floor(digits);
  const isPlain = digits > -6 || digits === -Infinity;
  const figure = isPlain ? (10 ** digits).toPrecision(4) : `${(10 ** (digits - power)).toFixed(3)}e${power}`;
  const detail = (n) => {
    const next = alphabet.shown.map((name, symbol) => [name, chances[states[n]][groups[symbol]]]);
    if (ends) next.push(["the end", ends[states[n]]]);
    const likeliest = next.sort((a, b) => b[1] - a[1]).slice(0, 5);
    return `Likeliest next: ${likeliest.map(([name, p]) => `${name} ${p.toFixed(3)}`).join(", ")}.`;
  };
  const chanceOfNext = (symbol) => chances[states.at(-1)][groups[symbol]] ?? ends?.[states.at(-1)] ?? 0;
  return { states, answer: `probability ${figure}${ends ? "" : " of beginning so"}`, detail, chanceOfNext };
}

function runPushdown({ initial, tables }, word) {
  const key = (state, symbol, pop) => JSON.stringify([state, symbol, pop]);
  const moves = new Map(tables.moves.map((move) => [key(move[0], move[1], move[4]), move]));
  const states = [initial];
  const stacks = [null]; // each is linked to the one below its top
  for (const symbol of word) {
    const [state, stack] = [states.at(-1), stacks.at(-1)];
    const move = moves.get(key(state, symbol, null)) ?? moves.get(key(state, symbol, stack?.top ?? null));
    const [, , target = STUCK, push, pop] = move ?? [];
    states.push(target);
    stacks.push(push ? { top: push, below: stack, depth: (stack?.depth ?? 0) + 1 } : pop ? stack.below : stack);
  }
  const detail = (n) => {
    if (states[n] === STUCK) return "";
    const tops = [];
    for (let rest = stacks[n]; rest && tops.length < 20; rest = rest.below) tops.push(rest.top);
    return tops.length ? `Stack of ${stacks[n].depth}, from the top: ${tops.join(" ")}` : "The stack is empty.";
  };
  const accepts = tables.outputs[states.at(-1)] && !stacks.at(-1);
  return { states, answer: accepts ? "accept" : "reject", detail };
}

const RUNNERS = {
  dfa: runMoore,
  moore: runMoore,
  mealy: runMealy,
  probabilistic: runProbabilistic,
  pushdown: runPushdown,
};
