// A sentence's text is the reference, and each system is [translation, score].
class TranslationExplorer extends Explorer {
  createMatcher() {
    return (sentence) => {
      const systems = this.selected.map((index) => sentence.systems[index]);
      if (![[sentence.text], ...systems].some(([text]) => this.matchesQuery(text))) return null;
      const scores = systems.map(([, score]) => score);
      const [low, high] = [Math.min(...scores), Math.max(...scores)];
      return { sentence, weight: this.order === "disagreement" && systems.length > 1 ? high - low : -low };
    };
  }

  renderRows({ sentence: { text: reference, systems } }) {
    const renderText = (text, className) => createElement("p", className, ...createHighlighter(text, this.pattern)());
    const systemRows = this.selected.map((index) => {
      const [translation, score] = systems[index];
      return this.createRow(index, renderText(translation, ""), createElement("b", "", score.toFixed(1)));
    });
    return reference ? [this.createRow(null, renderText(reference, "muted")), ...systemRows] : systemRows;
  }
}
