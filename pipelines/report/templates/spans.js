// Entities and mentions. A span is [start, stop, label, errorType, text], as in span_errors.py.
const filterSpans = (spans, errorType) => spans.filter((span) => span[3] === errorType);

class SpanExplorer extends Explorer {
  createMatcher() {
    const passesFilter = ([, , , type]) => (this.filter === "error" ? type !== "correct" : type === this.filter);
    return (sentence) => {
      const systems = this.selected.map((index) => sentence.systems[index]);
      const errors = systems.flatMap(({ gold, predicted }) => [...gold, ...filterSpans(predicted, "spurious")]).filter(passesFilter);
      if (!errors.length || !this.matchesQuery(sentence.text)) return null;
      const annotations = [...(systems.length > 1 ? [] : [sentence.gold]), ...systems.map(({ predicted }) => predicted)];
      const keys = annotations.map((spans) => spans.map((span) => `${span.slice(0, 3)}`));
      const disputed = new Set(keys.flat().filter((key) => !keys.every((others) => others.includes(key))));
      return { sentence, weight: this.order === "errors" ? errors.length : disputed.size };
    };
  }

  renderRows({ sentence: { text, gold, systems } }) {
    const systemRows = this.selected.map((index) => {
      const spans = [...systems[index].predicted, ...filterSpans(systems[index].gold, "missed")];
      return this.createRow(index, this.renderSpans(text, spans));
    });
    return [this.createRow(null, this.renderSpans(text, gold)), ...systemRows];
  }

  // Spans nest in the text. One that crosses another, or is not in the text, is appended after it.
  renderSpans(text, spans) {
    const renderText = createHighlighter(text, this.pattern);
    const errorTypes = [...this.getControl("filter").options].map(({ value }) => value);
    const createTag = ([, , label, type], ...content) => {
      const className = `span ${type} error-${Math.max(errorTypes.indexOf(type), 0)}`;
      const tag = createElement("span", className, ...content, createElement("small", "", label));
      tag.classList.toggle("filtered", type === this.filter);
      return tag;
    };
    const pending = spans.toSorted((a, b) => a[0] - b[0] || b[1] - a[1]);
    const detached = [];
    const renderRange = (offset, limit) => {
      const nodes = [];
      while (pending.length && pending[0][0] < limit) {
        const span = pending.shift();
        const [start, stop] = span;
        if (start >= stop || stop > limit) detached.push(span);
        else {
          nodes.push(...renderText(offset, start), createTag(span, ...renderRange(start, stop)));
          offset = stop;
        }
      }
      return [...nodes, ...renderText(offset, limit)];
    };
    const inline = renderRange(0, [...text].length);
    const appended = [...detached, ...pending].flatMap((span) => [" + ", createTag(span, span[4] ?? "")]);
    return createElement("p", "", ...inline, ...appended);
  }
}
