// Building elements. Strings become text nodes, so no term is ever read as markup.

const $ = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
// In a message, the marks keep a right-to-left term from turning the words around it.
const quoted = (node) => `“\u2068${labelOf(node)}\u2069”`;

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== null) made.setAttribute(name, value);
  }
  fill(made, children);
  return made;
}

function fill(parent, children) {
  parent.replaceChildren(...children.flat(3).filter(Boolean));
}

const span = (name, ...children) => element("span", { class: name }, children);
const paragraph = (name, ...children) => element("p", { class: name }, children);
// A user's text, in the vocabulary's language and in its own direction.
const text = (words, name = null) => element("bdi", { class: name, lang: SUMMARY.language || null }, words);
const joined = (words, separator) => words.map((word, at) => [at > 0 && separator, text(word)]);

function say(message, problem = false) {
  $("said").textContent = message;
  $("said").classList.toggle("problem", problem);
}

// A scrolling list of rows of one height, of which only those in view exist.
class Rows {
  length = 0;
  active = -1;

  constructor(box, height, drawRow, onClick) {
    Object.assign(this, { box, height, drawRow, sheet: element("div", { role: "presentation" }) });
    box.append(this.sheet);
    box.style.setProperty("--row", `${height}px`);
    box.addEventListener("scroll", () => this.draw());
    box.addEventListener("click", (event) => {
      const row = event.target.closest("[data-row]");
      if (row) onClick(Number(row.dataset.row), event);
    });
    new ResizeObserver(() => this.draw()).observe(box);
  }

  show(length, active, follow) {
    Object.assign(this, { length, active });
    this.sheet.style.height = `${length * this.height}px`;
    if (follow && active >= 0) {
      const { scrollTop, clientHeight } = this.box;
      const top = active * this.height - scrollTop;
      const margin = Math.min(2 * this.height, clientHeight / 4);
      if (top < margin || top + this.height > clientHeight - margin) {
        this.box.scrollTop = active * this.height - clientHeight / 2;
      }
    }
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / this.height) - 8);
    const last = Math.min(this.length, first + Math.ceil(this.box.clientHeight / this.height) + 16);
    const wanted = Array.from({ length: Math.max(0, last - first) }, (_, at) => first + at);
    // A screen reader needs the active row even when it is scrolled out of view.
    if (this.active >= 0 && !wanted.includes(this.active)) wanted.push(this.active);
    fill(this.sheet, wanted.map((at) => {
      const row = this.drawRow(at);
      row.id = `${this.box.id}-${at}`;
      row.dataset.row = at;
      row.style.top = `${at * this.height}px`;
      row.setAttribute("aria-selected", at === this.active);
      return row;
    }));
    if (this.active < 0) this.box.removeAttribute("aria-activedescendant");
    else this.box.setAttribute("aria-activedescendant", `${this.box.id}-${this.active}`);
  }
}
