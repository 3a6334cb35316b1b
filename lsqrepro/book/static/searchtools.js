// Replaces Sphinx's search, which cannot find "Eq. 14", R² or part of a Chinese phrase.
// SECTIONS, in searchindex.js, has a record for each section: see search_index.py.
addEventListener("DOMContentLoaded", () => {
  const container = document.querySelector("#search-results");
  const query = new URLSearchParams(location.search).get("q")?.trim();
  if (!container || !query) return;

  // The score for the whole query in each field. A field counts once, however many matches it has.
  const FIELD_WEIGHTS = { items: 1000, heading: 200, terms: 100 };
  const QUOTATION_MARK = /["“”„«»「」]|(?<!\S)'|'(?!\S)/;
  const END_PUNCTUATION = /^[.,;:?!。、(]+|[.,;:?!。、)]+$/g;

  // R², R^2 and $R^{2}$ become r2; "equation (14)", "式14" and "Eq. 14" become eq 14; ü becomes u.
  const normalizeText = (text) =>
    text
      .normalize("NFKD")
      .replace(/\p{Mark}/gu, "")
      .replace(/[‘’]/g, "'")
      .toLowerCase()
      .replace(/\\[()[\]]|[\\^_{}$]/g, "")
      .replace(/(?:\beq(?:uation)?s?\.?|公?式) ?\(?(\d+)\)?/g, "eq $1")
      .replace(/(?:\bfig(?:ure)?\.?|图) ?(\d)/g, "fig $1")
      .replace(/(?:\btable|表) ?(\d)/g, "table $1")
      .replace(/(?:\bsection |§)(\d)/g, "§$1")
      .replace(/\bnon-/g, "non")
      .replace(/skedastic/g, "scedastic")
      .replace(/[-–\s]+/g, " ");

  // A Latin word matches as a prefix, and a number only in full.
  function compilePattern(term) {
    const start = /^\w/.test(term) ? "\\b" : "";
    const end = /\d$/.test(term) ? "(?!\\.?\\d)" : "";
    return RegExp(start + term.replace(/[.*+?()[\]|]/g, "\\$&") + end, "g");
  }

  // Each quoted phrase is one term. Elsewhere, each word is, together with a number that follows.
  const terms = normalizeText(query)
    .split(QUOTATION_MARK)
    .flatMap((part, index) => (index % 2 ? part : part.trim().split(/ (?!\d)/)))
    .map((term) => term.trim().replace(END_PUNCTUATION, ""))
    .filter(Boolean);
  const queryPattern = compilePattern(terms.join(" "));
  const termPatterns = terms.map(compilePattern);

  const countMatches = (pattern, texts) => normalizeText([texts].flat().join(" ¶ ")).match(pattern)?.length ?? 0;
  const hasAllTerms = (texts) => terms.length > 0 && termPatterns.every((pattern) => countMatches(pattern, texts));

  // A section must contain every term. If it needs its code for that, it ranks below all others.
  function scoreSection(section) {
    const texts = [section.heading, ...section.items, ...section.prose];
    if (!hasAllTerms(texts)) return hasAllTerms([...texts, ...section.code]) ? 0.5 : 0;
    let score = 0;
    for (const [field, weight] of Object.entries(FIELD_WEIGHTS)) {
      if (countMatches(queryPattern, section[field])) score += weight;
    }
    // Equal scores stay in the book's order, which teaches a term before it uses it.
    return score || 1 + Math.min(countMatches(queryPattern, section.prose), 50);
  }

  function selectExcerpt({ prose, code }) {
    const sentences = [...prose.flatMap((text) => text.split(/(?<=[.?!]) (?=[A-Z])/)), ...code];
    const findSentence = (pattern) => sentences.find((sentence) => countMatches(pattern, sentence));
    const excerpt = findSentence(queryPattern) ?? findSentence(termPatterns[0]) ?? prose[0] ?? "";
    return excerpt.replace(/\\\((.*?)\\\)/g, (_, formula) => (formula.includes("\\") ? "…" : formula));
  }

  const appendElement = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));

  const matches = SECTIONS.map((section) => ({ ...section, score: scoreSection(section) }))
    .filter(({ score }) => score)
    .sort((a, b) => b.score - a.score);
  appendElement(container, "p", { textContent: `Sections that mention “${query}”: ${matches.length || "none"}.` });
  const list = appendElement(container, "ol");
  for (const section of matches) {
    const { url, page, heading } = section;
    const item = appendElement(list, "li");
    appendElement(item, "a", { href: url, textContent: page === heading ? page : `${heading} (${page})` });
    appendElement(item, "p", { textContent: selectExcerpt(section) });
  }
  for (const input of document.querySelectorAll("input[name=q]")) input.value = query;
});
