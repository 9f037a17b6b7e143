// A picture that can be zoomed and moved, and on which a run is marked.

const ZOOM_STEP = 1.4;
const LARGEST_SCALE = 4;
const NATURAL_SCALE = 1.4;
const LEGIBLE_SCALE = 0.8; // at which an edge's label has 11 pixels

class Viewer {
  constructor(root) {
    this.box = root.querySelector(".viewer");
    const actions = {
      in: () => this.zoom(this.scale * ZOOM_STEP),
      out: () => this.zoom(this.scale / ZOOM_STEP),
      fit: () => this.zoom(this.fitting),
    };
    for (const button of root.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", actions[button.dataset.zoom]);
    }
    this.box.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      actions[{ "+": "in", "=": "in", "-": "out", 0: "fit" }[event.key]]?.();
    });
    this.box.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      actions[event.deltaY < 0 ? "in" : "out"]();
    });
    this.box.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse" && event.buttons === 1 && this.svg.contains(event.target)) {
        this.box.scrollBy(-event.movementX, -event.movementY);
      }
    });
    onWidth(this.box, () => this.frame());
  }

  // `picture` is an element, or markup that came from Graphviz through an XML parser and writer.
  show(picture, isOverview) {
    if (typeof picture === "string") this.box.innerHTML = picture;
    else this.box.replaceChildren(picture);
    this.svg = this.box.firstElementChild;
    this.size = this.svg.viewBox.baseVal;
    this.isOverview = isOverview;
    this.parts = new Map([...this.svg.querySelectorAll("[data-part]")].map((g) => [g.dataset.part, g]));
    this.frame();
  }

  get isCut() {
    return this.box.offsetWidth > 0 && this.scale > this.fitting;
  }

  frame() {
    const tallest = Math.max(0.8 * innerHeight, 280);
    const { width, height } = this.size;
    this.fitting = Math.min((this.box.offsetWidth - 2) / width, tallest / height, NATURAL_SCALE);
    const scale = this.isOverview ? this.fitting : Math.max(this.fitting, LEGIBLE_SCALE);
    const scrollbar = scale * width > this.box.offsetWidth ? 18 : 2;
    this.box.style.height = `${Math.max(Math.min(scale * height, tallest) + scrollbar, 140)}px`;
    this.zoom(scale);
    const first = this.svg.querySelector(".node.current") ?? this.parts.get("edge-start");
    if (first) this.reveal(first);
  }

  // Keeps the middle where it is.
  zoom(scale) {
    const { box, svg } = this;
    const across = (box.scrollLeft + box.clientWidth / 2) / box.scrollWidth;
    const down = (box.scrollTop + box.clientHeight / 2) / box.scrollHeight;
    this.scale = Math.min(Math.max(scale, this.fitting), LARGEST_SCALE);
    svg.style.width = `${this.scale * this.size.width}px`;
    svg.style.height = `${this.scale * this.size.height}px`;
    box.scrollTo(across * box.scrollWidth - box.clientWidth / 2, down * box.scrollHeight - box.clientHeight / 2);
  }

  // Marks the first `count` steps.
  mark(states, count) {
    for (const part of this.svg.querySelectorAll(".passed, .current")) {
      part.classList.remove("passed", "current");
    }
    for (let n = 1; n <= count; n++) {
      const edge = this.parts.get(`edge-${states[n - 1]}-${states[n]}`);
      edge?.classList.add(n === count ? "current" : "passed");
    }
    const state = this.parts.get(`state-${states[count]}`);
    state?.classList.add("current");
    if (state) this.reveal(state);
  }

  reveal(part) {
    const [inner, outer] = [part.getBoundingClientRect(), this.box.getBoundingClientRect()];
    const shift = (low, high) =>
      inner[low] < outer[low] || inner[high] > outer[high] - 16
        ? (inner[low] + inner[high] - outer[low] - outer[high]) / 2
        : 0;
    this.box.scrollBy(shift("left", "right"), shift("top", "bottom"));
  }
}
