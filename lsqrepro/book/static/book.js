// Additions to the theme: overflow handling, sliders, a lightbox, and scrolling to anchors.
(() => {
  const MIN_FORMULA_PERCENT = 75; // of the normal font size
  const WRAP_LENGTH = 26; // a table cell with more characters counts as prose
  const ACTIVATION_KEYS = ["Enter", " "];
  const PHONE_QUERY = matchMedia("(max-width: 540px)");

  const queryAll = (selector, root = document) => [...root.querySelectorAll(selector)];
  const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const isOverflowing = (element) => element.scrollWidth > element.clientWidth + 1;
  const isScrollable = (element) => /auto|scroll/.test(getComputedStyle(element).overflowX);

  function shrinkFormula(formula) {
    formula.style.fontSize = "";
    for (let percent = 100; isOverflowing(formula) && percent > MIN_FORMULA_PERCENT; ) {
      formula.style.fontSize = `${--percent}%`;
    }
  }

  function fitTable(table) {
    table.classList.remove("compact", "stacked");
    if (isOverflowing(table.parentElement)) table.classList.add("compact");
    const cells = queryAll("td", table);
    const hasProse = cells.some((cell) => cell.textContent.length > WRAP_LENGTH);
    if (PHONE_QUERY.matches && hasProse && table.tHead && isOverflowing(table.parentElement)) {
      const headings = queryAll("thead th", table).map((header) => header.textContent);
      for (const cell of cells) cell.dataset.column ??= headings[cell.cellIndex];
      table.classList.add("stacked");
    }
  }

  function updateLayout() {
    for (const hint of queryAll(".scroll-hint")) hint.remove();
    for (const element of queryAll(".overflowing")) element.classList.remove("overflowing");
    queryAll("div.math").forEach(shrinkFormula);
    queryAll("article table").forEach(fitTable);
    for (const element of queryAll("article :is(div, pre, table)").filter(isOverflowing).filter(isScrollable)) {
      element.classList.add("overflowing");
      element.tabIndex = 0; // so that the arrow keys scroll it
      element.before(createElement("div", { className: "scroll-hint", textContent: "Scroll sideways for the rest →" }));
    }
  }

  function initializeSliders(container) {
    const { controls, frames } = JSON.parse(container.dataset.sliders);
    const image = createElement("img");
    const caption = createElement("p", { ariaLive: "polite" });
    // After Back, a browser restores an input's value without an event. So history.state holds it.
    const sliders = controls.map(({ name, labels, initial }) => {
      const value = history.state?.[name] ?? initial;
      const input = createElement("input", { type: "range", autocomplete: "off", max: labels.length - 1, value });
      input.onchange = () => history.replaceState({ ...history.state, [name]: input.value }, "");
      const output = createElement("output");
      container.appendChild(createElement("label")).append(name, input, output);
      return { input, output, labels };
    });
    container.append(image, caption);
    container.oninput = () => {
      let frameIndex = 0;
      for (const { input, output, labels } of sliders) {
        output.value = input.ariaValueText = labels[input.value];
        frameIndex = frameIndex * labels.length + input.valueAsNumber;
      }
      const frame = frames[frameIndex];
      caption.textContent = image.alt = frame.caption;
      image.hidden = !frame.file;
      if (frame.file) image.src = frame.file;
    };
    container.oninput();
  }

  function openLightbox({ src, alt }) {
    const dialog = createElement("dialog", { className: "lightbox" });
    const hint = `${innerWidth < 760 ? "Drag to see the rest. Tap" : "Click or press Esc"} to close.`;
    dialog.append(createElement("img", { src, alt }), createElement("p", { textContent: hint }));
    dialog.onclick = () => dialog.close();
    dialog.onkeydown = (event) => {
      event.stopPropagation(); // the theme would handle Escape for its search box
      if (![...ACTIVATION_KEYS, "Escape"].includes(event.key)) return;
      event.preventDefault();
      dialog.close();
    };
    dialog.onclose = () => dialog.remove();
    document.body.appendChild(dialog).showModal();
  }

  function enableLightbox(image) {
    image.tabIndex = 0;
    image.onclick = () => openLightbox(image);
    image.onkeydown = (event) => {
      if (!ACTIVATION_KEYS.includes(event.key)) return;
      event.preventDefault();
      openLightbox(image);
    };
    image.after(createElement("div", { className: "tap-hint", textContent: "Tap the figure to enlarge it" }));
  }

  addEventListener("DOMContentLoaded", () => {
    queryAll(".sliders").forEach(initializeSliders);
    queryAll("article img").forEach(enableLightbox);
    // Wrapping would break the columns of a printed table, whose width is that of its rule.
    for (const pre of queryAll(".cell_output pre")) {
      const rule = pre.textContent.match(/^={20,}$/m);
      if (rule) pre.style.minWidth = `${rule[0].length + 1}ch`;
    }
    // On a phone the sidebars are dialogs, which a link within the page would leave open.
    addEventListener("click", (event) => event.target.closest("dialog a")?.closest("dialog").close());
    updateLayout();
  });

  // Formulas and images shift the layout as they load. Scroll to the anchor again afterwards,
  // unless the user has interacted or the browser is restoring a scroll position.
  let shouldScrollToAnchor = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  for (const eventType of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(eventType, () => (shouldScrollToAnchor = false));
  }

  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    updateLayout();
    if (shouldScrollToAnchor) document.querySelector(":target")?.scrollIntoView();

    const article = document.querySelector(".bd-article-container");
    let previousWidth = article.clientWidth;
    new ResizeObserver(() => {
      if (previousWidth !== article.clientWidth) requestAnimationFrame(updateLayout);
      previousWidth = article.clientWidth;
    }).observe(article);
    addEventListener("toggle", updateLayout, true); // not every browser lays out a closed <details>
    document.documentElement.classList.add("layout-complete");
  });
})();
