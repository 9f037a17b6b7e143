// An automaton's picture, and a word that steps through it.

const TAPE_REACH = 40;
const SLOWEST_STEP_MS = 450;
const FASTEST_STEP_MS = 60;
const PLAY_MS = 6000;
const PATH_VIEW = { name: "This word's path", note: "The states through which the word passes, a few at a time." };

class Explorer {
  constructor(root) {
    const { symbols, shown, exhibits, replayed } = JSON.parse(root.querySelector("script").text);
    this.root = root;
    this.exhibits = exhibits;
    this.alphabet = new Alphabet(symbols, shown);
    this.replayed = new Map(replayed.map(([text, ...said]) => [String(this.alphabet.parse(text).word), said]));
    this.viewer = new Viewer(root);
    this.input = this.part(".typed");
    this.slider = this.part("[type=range]");
    this.input.placeholder = `Type a word over ${this.alphabet.hint}`;
    this.input.addEventListener("input", () => this.read());
    this.input.addEventListener("keydown", (event) => event.key === "Enter" && this.play());
    this.slider.addEventListener("input", () => this.stopAt(this.slider.valueAsNumber));
    this.part("[data-move=back]").addEventListener("click", () => this.stopAt(this.count - 1));
    this.part("[data-move=step]").addEventListener("click", () => this.step());
    this.part("[data-move=play]").addEventListener("click", () => (this.timer ? this.pause() : this.play()));
    this.choose(Number(root.dataset.first));
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  choose(number) {
    this.exhibit = this.exhibits[number];
    const { views, tables } = this.exhibit;
    const isWhole = views.length === 1 && views[0].states === null;
    this.views = isWhole || !tables ? views : [...views, PATH_VIEW];
    const buttons = this.views.map((view) => {
      const button = element("button", { type: "button" }, view.name);
      button.addEventListener("click", () => {
        this.wanted = view;
        this.moveTo(this.count);
      });
      return button;
    });
    this.part(".views").replaceChildren(...(buttons.length > 1 ? buttons : []));
    this.wanted = this.views[0];
    this.read();
  }

  // Once a word has left the states in the picture, its path is followed instead.
  draw() {
    const states = this.run?.states ?? [];
    const drawn = this.wanted.states;
    const hasLeft = drawn && states.slice(0, this.count + 1).some((state) => state !== STUCK && !drawn.includes(state));
    const view = hasLeft ? PATH_VIEW : this.wanted;
    if (view === PATH_VIEW) {
      if (this.run) this.viewer.show(pathPicture(this.run, this.word.map((n) => this.alphabet.shown[n]), this.count));
    } else {
      if (view !== this.view) this.viewer.show(view.svg, view !== this.views[0]);
      this.viewer.mark(this.input.value ? states : [], this.count);
    }
    this.view = view;
    [...this.part(".views").children].forEach((button, n) => (button.ariaPressed = this.views[n] === view));
    const reason = hasLeft ? "The word has left the most visited states. " : "";
    this.part(".view-note").textContent = reason + view.note + (this.viewer.isCut ? " Drag to see the rest, or choose Fit." : "");
    this.part(".key").textContent = view === PATH_VIEW ? "" : this.exhibit.key;
  }

  // Steps a word from elsewhere on the page, which may know the network's answer.
  take(text, network) {
    if (network) this.replayed.set(String(this.alphabet.parse(text).word), [network]);
    this.input.value = text;
    this.read();
    this.root.closest("details")?.toggleAttribute("open", true);
    this.root.scrollIntoView({ block: "nearest" });
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) this.play();
  }

  read() {
    const { word, error } = this.alphabet.parse(this.input.value);
    const { kind, tables } = this.exhibit;
    this.word = word;
    this.run = word && tables && RUNNERS[kind](this.exhibit, word, this.alphabet);
    this.input.ariaInvalid = Boolean(error);
    const refusal = error ?? `This automaton ${RUNNERS[kind] ? "is too large to" : "cannot"} be stepped in the page.`;
    this.part(".answer").replaceChildren(...(this.run ? this.answers() : [refusal]));
    this.slider.max = this.run ? word.length : 0;
    this.stopAt(Infinity);
  }

  // The page holds no network, so it speaks for one only on the words that were replayed.
  answers() {
    const [said, nextSymbol] = this.replayed.get(String(this.word)) ?? [];
    let [subject, answer] = [this.word.length ? "On this word" : "On the empty word", this.run.answer];
    if (Number.isInteger(nextSymbol)) {
      subject = this.word.length ? "After this prefix" : "At the start";
      answer = `${this.run.chanceOfNext(nextSymbol).toFixed(3)} for ${this.alphabet.shown[nextSymbol] ?? "the end"} next`;
    }
    const own = [`${subject}, ${this.exhibit.title} gives `, element("strong", {}, answer), ". "];
    if (said) return [...own, "The network, replayed, gave ", element("strong", {}, said), "."];
    return [...own, element("span", { class: "faint" }, "That is the automaton's answer: this page runs no network.")];
  }

  // A word that was just typed stands at its end, so a step from there starts it again.
  step() {
    this.stopAt(this.count < this.slider.max ? this.count + 1 : 0);
  }

  play() {
    if (!this.run || !this.word.length) return;
    this.stopAt(this.count < this.word.length ? this.count : 0);
    const pace = Math.min(Math.max(PLAY_MS / this.word.length, FASTEST_STEP_MS), SLOWEST_STEP_MS);
    const stride = Math.max(Math.floor((this.word.length * pace) / PLAY_MS), 1);
    this.part("[data-move=play]").textContent = "Pause";
    this.timer = setInterval(() => {
      this.moveTo(this.count + stride);
      if (this.count === this.word.length) this.pause();
    }, pace);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.part("[data-move=play]").textContent = "Play";
  }

  stopAt(count) {
    this.pause();
    this.moveTo(count);
  }

  moveTo(wanted) {
    this.count = this.slider.value = Math.max(Math.min(wanted, this.slider.max), 0);
    this.draw();
    this.drawTape();
    this.part(".place").textContent = this.slider.ariaValueText = this.run ? this.place() : "";
  }

  place() {
    const state = this.run.states[this.count];
    const read = `${this.count.toLocaleString("en")} of ${counted(this.word.length, "symbol")}`;
    const where = state === STUCK ? "no move fitted" : `in q${state}`;
    return `${this.count ? `After ${read}` : "At the start"}: ${where}. ${this.run.detail(this.count)}`;
  }

  drawTape() {
    const tape = this.part(".tape");
    const last = this.run && this.word.length ? Math.min(this.count + TAPE_REACH, this.word.length) : -1;
    const cells = [];
    for (let n = Math.max(this.count - TAPE_REACH, 0); n <= last; n++) {
      const state = this.run.states[n];
      const symbol = n ? this.alphabet.shown[this.word[n - 1]] : "→";
      const output = n && this.run.output ? `/${this.run.output(n)}` : "";
      const look = n === this.count ? "current" : n > this.count ? "ahead" : "";
      const name = element("small", {}, state === STUCK ? "–" : `q${state}`);
      cells.push(element("span", { class: look }, symbol + output, name));
    }
    tape.replaceChildren(...cells);
    tape.scrollLeft = (tape.querySelector(".current")?.offsetLeft ?? 0) - tape.clientWidth / 2;
  }
}
