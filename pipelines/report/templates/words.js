// Each system is a string with one code for each character of the text; word_errors.py encodes it.
const getBits = (codes, offset) => codes.charCodeAt(offset) - "]".charCodeAt(0);
const isWordEnd = (codes, offset) => getBits(codes, offset) & 1;
const getErrorType = (codes, offset) => (getBits(codes, offset) >> 1) & 3;
const getCause = (codes, offset) => getBits(codes, offset) >> 3;

const MAX_COLLAPSED_LINES = 2;
const MAX_EXPANDED_LINES = 200;
const CELL_WIDTH = 24;
const MARGIN_WIDTH = 66;

class WordExplorer extends Explorer {
  constructor(root) {
    super(root);
    this.gold = this.sentences.map(({ gold }) => gold).join("");
    this.systems = this.checkboxes.map((_, index) => this.sentences.map(({ systems }) => systems[index]).join(""));
    let stop = 0;
    for (const sentence of this.sentences) {
      Object.assign(sentence, { start: stop, stop: (stop += sentence.gold.length) });
    }
    new ResizeObserver(() => requestAnimationFrame(() => this.reflow())).observe(root);
  }

  // The text is stored without whitespace.
  parseQuery(query) {
    return compileQuery(query.replace(/\s/g, ""));
  }

  // Sets the controls to one of the most frequent errors.
  selectPattern(filter) {
    this.checkboxes[filter.split(" ")[1]].checked = true;
    this.getControl("search").value = "";
    this.getControl("filter").value = filter;
  }

  update() {
    const [filterType, systemIndex] = this.getControl("filter").value.split(" ");
    const isStale = this.getControl("search").value || !this.checkboxes[systemIndex]?.checked;
    if (filterType === "pattern" && isStale) this.getControl("filter").value = "all";
    super.update();
  }

  createMatcher() {
    const systems = this.selected.map((index) => this.systems[index]);
    const compared = systems.length > 1 ? systems : [this.gold, ...systems];
    const [filterType, value] = this.filter.split(" ");
    const { starts, length } = this.getControl("filter").selectedOptions[0].dataset;
    const patternOffsets = new Set(starts?.split(" ").flatMap((start) => range(+start, +start + +length)));
    // Whether the system with these codes has an error that the filter names; undefined if it names none.
    this.isFilteredError = {
      type: (codes, offset) => getErrorType(codes, offset) === +value,
      cause: (codes, offset) => getErrorType(codes, offset) && getCause(codes, offset) === +value,
      pattern: (codes, offset) => codes === this.systems[value] && patternOffsets.has(offset),
    }[filterType];
    const isError = (offset) => systems.some((codes) => getErrorType(codes, offset));
    const isDisputed = (offset) => compared.some((codes) => isWordEnd(codes, offset) !== isWordEnd(compared[0], offset));
    const passesFilter =
      { all: () => true, error: isError }[filterType] ??
      ((offset) => systems.some((codes) => this.isFilteredError(codes, offset)));
    const addsWeight = { disagreement: isDisputed, errors: isError }[this.order];
    this.columnCount = this.computeColumnCount();

    return (sentence) => {
      const { text, start, stop } = sentence;
      const hits = findMatchOffsets(text, this.pattern).map((offset) => start + offset);
      const offsets = (this.pattern ? hits : range(start, stop)).filter(passesFilter);
      if (!offsets.length) return null;
      const weighted = addsWeight ? offsets.filter(addsWeight) : [];
      const relevant = this.pattern || filterType !== "all" ? offsets : offsets.filter(isError);
      return { sentence, hits, focus: weighted.length ? weighted : relevant, weight: weighted.length };
    };
  }

  reflow() {
    if (this.columnCount === this.computeColumnCount()) return;
    this.columnCount = this.computeColumnCount();
    queryAll(this.list, ".sentence").forEach((card, index) => this.renderCard(card, this.matches[index]));
  }

  computeColumnCount() {
    return Math.max(6, Math.floor((this.list.clientWidth - MARGIN_WIDTH) / CELL_WIDTH));
  }

  // A long sentence is collapsed to the lines with the most offsets in `focus`.
  renderRows(match, heading) {
    const { sentence, focus, isExpanded } = match;
    const [characters, hits] = [[...sentence.text], new Set(match.hits)];
    const lines = this.wrapLines(sentence, new Set(focus));
    const limit = isExpanded ? MAX_EXPANDED_LINES : MAX_COLLAPSED_LINES;
    const visible = lines.toSorted((a, b) => b.focusCount - a.focusCount).slice(0, limit);
    if (visible.length < lines.length) heading.append(`, ${visible.length} of its ${lines.length} lines `);
    if (visible.length < lines.length && !isExpanded) {
      heading.appendChild(createElement("button", "", "Show all")).addEventListener("click", () => {
        match.isExpanded = true;
        this.renderCard(heading.parentElement, match).focus({ preventScroll: true });
      });
    }
    const createCell = (codes, offset) => {
      const isMarked = this.pattern ? hits.has(offset) : this.isFilteredError?.(codes, offset);
      return createElement(isMarked ? "mark" : "span", "", characters[offset - sentence.start]);
    };
    return lines.flatMap((line, index) => {
      if (!visible.includes(line)) return [];
      const element = this.renderLine(line, createCell);
      element.classList.toggle("resumed", !visible.includes(lines[index - 1]));
      return element;
    });
  }

  // Lines break at a boundary that all rows share, if there is one.
  wrapLines(sentence, focus) {
    const rows = [this.gold, ...this.selected.map((index) => this.systems[index])];
    const lines = [];
    for (let start = sentence.start; start < sentence.stop; start = lines.at(-1).stop) {
      const limit = Math.min(start + this.columnCount, sentence.stop);
      let stop = limit;
      while (stop > start && stop < sentence.stop && !rows.every((codes) => isWordEnd(codes, stop - 1))) stop--;
      if (stop === start) stop = limit;
      lines.push({ start, stop, focusCount: range(start, stop).filter((offset) => focus.has(offset)).length });
    }
    return lines;
  }

  renderLine({ start, stop }, createCell) {
    const isError = (offset) => this.selected.some((index) => getErrorType(this.systems[index], offset));
    const renderRow = (systemIndex) => {
      const codes = this.systems[systemIndex] ?? this.gold;
      const words = [];
      for (const offset of range(start, stop)) {
        if (offset === start || isWordEnd(codes, offset - 1)) {
          words.push(createElement("span", `word error-${getErrorType(codes, offset)}`));
        }
        words.at(-1).append(createCell(codes, offset));
        if (systemIndex === null && isError(offset)) words.at(-1).classList.add("disputed");
        if (this.isFilteredError?.(codes, offset)) words.at(-1).classList.add("filtered");
      }
      return this.createRow(systemIndex, ...words);
    };
    return Object.assign(createElement("div", "line", ...[null, ...this.selected].map(renderRow)), { lang: "zh" });
  }
}
