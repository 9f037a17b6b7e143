// Reads a typed word as `Alphabet.parse` does. A word is an array of positions in the alphabet.

const HINT_ITEMS = 50;

class Alphabet {
  constructor(symbols, shown) {
    this.shown = shown;
    this.positions = new Map(symbols.map((symbol, position) => [symbol, position]));
    this.isCharacters = symbols.every((symbol) => [...symbol].length === 1);
  }

  // Runs of letters and digits become ranges, which leaves room for every bracket and sign.
  get hint() {
    const code = (symbol) => (this.isCharacters && /^[\p{L}\p{N}]$/u.test(symbol) ? symbol.codePointAt(0) : NaN);
    const runs = [];
    for (const symbol of this.isCharacters ? this.shown.toSorted() : this.shown) {
      if (runs.length && code(symbol) === code(runs.at(-1).at(-1)) + 1) runs.at(-1).push(symbol);
      else runs.push([symbol]);
    }
    const items = runs.flatMap((run) => (run.length > 3 ? [`${run[0]}–${run.at(-1)}`] : run));
    const more = items.length > HINT_ITEMS ? ` … (${this.shown.length.toLocaleString("en")} in all)` : "";
    return items.slice(0, HINT_ITEMS).join(" ") + more;
  }

  // Returns {word} or {error}.
  parse(text) {
    let symbols = this.#split(text);
    const listed = Alphabet.#listed(text);
    const isAwkward = text.startsWith('["') && listed?.some((each) => /[\p{C}\p{Z}]/u.test(each));
    if (listed && (isAwkward || !symbols.every((each) => this.positions.has(each)))) {
      symbols = listed;
    }
    const stray = symbols.find((each) => !this.positions.has(each));
    if (stray === undefined) return { word: symbols.map((each) => this.positions.get(each)) };
    const apart = this.isCharacters ? "" : ", with spaces between";
    return { error: `${JSON.stringify(stray)} is not a symbol. Use these${apart}: ${this.hint}` };
  }

  #split(text) {
    if (text.trim() === "ε" && !this.positions.has("ε")) return [];
    if (this.isCharacters) return [...text].filter((c) => this.positions.has(c) || c.trim());
    return this.positions.has(text) ? [text] : text.split(/\s+/).filter(Boolean);
  }

  static #listed(text) {
    try {
      const list = JSON.parse(text);
      return Array.isArray(list) && list.every((each) => typeof each === "string") ? list : null;
    } catch {
      return null;
    }
  }
}
