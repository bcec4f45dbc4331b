const EXPLORER_CLASSES = { words: WordExplorer, spans: SpanExplorer, translations: TranslationExplorer };

const tabs = queryAll(document, ".tabs button");
const controls = queryAll(document, "input, select");
const explorers = queryAll(document, ".explorer").map((root) => new EXPLORER_CLASSES[root.dataset.layout](root));
const getValueProperty = (control) => (control.type === "checkbox" ? "checked" : "value");
let tabIndex = 0;

function setPressed(buttons, pressedIndex) {
  buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === pressedIndex));
}

function showOnly(elements, visibleIndex) {
  elements.forEach((element, index) => (element.hidden = index !== visibleIndex));
}

// The tab and the controls determine all content, so the history state holds only those.
// It has no URL: a sandboxed frame, such as MLflow's, may not change its address.
function renderPage(historyMethod = "replaceState") {
  setPressed(tabs, tabIndex);
  showOnly(queryAll(document, ".analysis"), tabIndex);
  for (const section of queryAll(document, ".by-system")) {
    showOnly(queryAll(section, ".system-panel"), section.querySelector("select").selectedIndex);
  }
  explorers.forEach((explorer) => explorer.update());
  history[historyMethod]({ tabIndex, values: controls.map((control) => control[getValueProperty(control)]) }, "");
}

function restoreState() {
  const { state } = history;
  if (state?.values?.length === controls.length) {
    tabIndex = state.tabIndex;
    controls.forEach((control, index) => (control[getValueProperty(control)] = state.values[index]));
  }
  renderPage();
}

function bindLegend(section) {
  const buttons = queryAll(section, ".legend button");
  buttons.forEach((button, index) =>
    button.addEventListener("click", () => {
      const pressedIndex = button.getAttribute("aria-pressed") === "true" ? null : index;
      setPressed(buttons, pressedIndex);
      for (const series of queryAll(section, "svg [id^='system-']")) {
        series.classList.toggle("faded", pressedIndex !== null && series.id !== `system-${pressedIndex}`);
      }
    }),
  );
}

function bindPatternLinks(explorer) {
  for (const link of queryAll(explorer.root.parentElement, "[data-filter]")) {
    link.addEventListener("click", () => {
      explorer.selectPattern(link.dataset.filter);
      renderPage("pushState");
      explorer.root.scrollIntoView();
      explorer.getControl("filter").focus({ preventScroll: true });
    });
  }
}

tabs.forEach((button, index) =>
  button.addEventListener("click", () => {
    tabIndex = index;
    renderPage();
  }),
);
queryAll(document, ".breakdowns").forEach(bindLegend);
explorers.forEach(bindPatternLinks);
addEventListener("input", () => renderPage());
addEventListener("popstate", restoreState);
addEventListener("pageshow", restoreState);
restoreState();
