"use strict";

const PAGE_SIZE = 6;
// A letter or digit of a script that separates its words with spaces.
const SPACED_LETTER = /[[\p{L}\p{N}\p{M}]--[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}]]/v;

const queryAll = (root, selector) => [...root.querySelectorAll(selector)];
const range = (start, stop) => Array.from({ length: stop - start }, (_, index) => start + index);

// Maps one character to one, so offsets stay valid.
const normalizeWidth = (text) => text.replace(/[！-～]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0));

// Ignores case and width. Whitespace is optional, except between two letters of a spaced script,
// where it must match the query: "tone" does not find "that one".
function compileQuery(query) {
  const characters = [...normalizeWidth(query).trim().matchAll(/(\s*)(\S)/gu)];
  const parts = characters.map(([, space, character], index) => {
    const literal = `\\u{${character.codePointAt(0).toString(16)}}`;
    if (!index) return literal;
    const isSpaced = SPACED_LETTER.test(characters[index - 1][2]) && SPACED_LETTER.test(character);
    return (isSpaced ? space && "\\s+" : "\\s*") + literal;
  });
  return parts.length ? new RegExp(parts.join(""), "giu") : null;
}

// Returns the code point offsets of `text` that matches of `pattern` cover.
function findMatchOffsets(text, pattern) {
  let [offset, previousIndex] = [0, 0];
  return [...(pattern ? normalizeWidth(text).matchAll(pattern) : [])].flatMap(({ 0: match, index }) => {
    offset += [...text.slice(previousIndex, index)].length;
    previousIndex = index;
    return range(offset, offset + [...match].length);
  });
}

function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

// Returns a function from code point offsets of `text` to nodes, with matches of `pattern` marked.
function createHighlighter(text, pattern) {
  const [characters, marked] = [[...text], new Set(findMatchOffsets(text, pattern))];
  return (start = 0, stop = characters.length) => {
    const edges = range(start, stop).filter((offset) => offset === start || marked.has(offset) !== marked.has(offset - 1));
    return edges.map((edge, index) => {
      const part = characters.slice(edge, edges[index + 1] ?? stop).join("");
      return marked.has(edge) ? createElement("mark", "", part) : part;
    });
  };
}

// Searches, sorts and paginates sentences. A subclass implements `createMatcher`, whose result maps
// a sentence to a weighted match or null, and `renderRows`, which renders a match.
class Explorer {
  constructor(root) {
    this.root = root;
    this.sentences = JSON.parse(root.querySelector("script").textContent).map(
      ([heading, text, gold, systems]) => ({ heading, text, gold, systems }),
    );
    this.checkboxes = queryAll(root, ".chips input");
    this.list = root.querySelector(".sentences");
    this.moreButton = root.querySelector(".more");
    this.moreButton.addEventListener("click", () => this.appendPage()[0].focus({ preventScroll: true }));
  }

  getControl(name) {
    return this.root.querySelector(`[name=${name}]`);
  }

  parseQuery(query) {
    return compileQuery(query);
  }

  matchesQuery(text) {
    return !this.pattern || normalizeWidth(text).search(this.pattern) >= 0;
  }

  // Rebuilds the list if a control has changed.
  update() {
    this.selected = this.checkboxes.flatMap((checkbox, index) => (checkbox.checked ? [index] : []));
    this.pattern = this.parseQuery(this.getControl("search").value);
    this.filter = this.getControl("filter")?.value;
    this.order = this.getControl("order").value;
    const state = JSON.stringify([this.selected, this.pattern?.source, this.filter, this.order]);
    if (state === this.state) return;
    this.state = state;

    this.matches = this.sentences.map(this.createMatcher()).filter(Boolean);
    if (this.order !== "text") this.matches.sort((a, b) => b.weight - a.weight);
    const [matchCount, totalCount] = [this.matches, this.sentences].map((list) => list.length.toLocaleString("en"));
    const status = this.root.querySelector(".status");
    status.textContent = `${matchCount} of ${totalCount} ${status.dataset.noun} match.`;
    this.list.replaceChildren();
    this.appendPage();
  }

  // Returns the appended cards.
  appendPage() {
    const cardCount = this.list.children.length;
    const cards = this.matches.slice(cardCount, cardCount + PAGE_SIZE).map((match) => {
      const card = Object.assign(createElement("div", "card sentence"), { tabIndex: -1 });
      return this.renderCard(card, match);
    });
    this.list.append(...cards);
    this.moreButton.hidden = cardCount + PAGE_SIZE >= this.matches.length;
    return cards;
  }

  renderCard(card, match) {
    const heading = createElement("p", "small", match.sentence.heading);
    card.replaceChildren(heading, ...this.renderRows(match, heading));
    return card;
  }

  // `systemIndex` is null for the gold.
  createRow(systemIndex, ...content) {
    const chip = this.checkboxes[systemIndex]?.parentElement;
    const badge = chip?.querySelector(".badge").cloneNode(true) ?? createElement("span", "badge gold", "gold");
    return Object.assign(createElement("div", "row", badge, ...content), { title: chip?.title ?? "Gold" });
  }
}
