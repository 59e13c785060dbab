// The quotes behind the counts. Reviews are untrusted, so they only ever become text nodes.
"use strict";
const PAGE = 40;
const POLARITIES = ["negative", "neutral", "positive"];
const FEELINGS = { negative: "Complaint", neutral: "Neutral", positive: "Praise" };
const MODES = {
  text: "Without these words, the opinion changes.",
  graph: "The opinion changes without the related entities.",
  both: "Without these words, or the related entities, the opinion changes.",
  none: "The opinion holds without these words.",
};
const byId = (id) => document.getElementById(id);
const names = JSON.parse(byId("names").textContent);
const dialog = document.querySelector("dialog");
const filters = byId("filters").elements;
let quotes;
let matching = [];

// Parsing waits for the first click, so that a large report opens at once.
function load() {
  quotes = JSON.parse(byId("quotes").textContent).map(
    ([row, pieces, polarity, confidence, category, aspect, period, group, day, rating, why]) => ({
      row, pieces, confidence, category, aspect, period, group, day, rating, why,
      polarity: POLARITIES[polarity],
      text: pieces.filter((_, i) => i % 2 === 0).join("").toLowerCase(),
    }),
  );
  quotes.sort((a, b) => b.confidence - a.confidence);
  names.subjects.forEach(([kind, label], i) => filters[kind].add(new Option(label, i)));
  if (names.recent) filters.period.add(new Option(`From ${names.periods[names.recent]}`, "recent"));
  names.periods.forEach((label, i) => filters.period.add(new Option(label, i)));
  names.groups.forEach((label, i) => filters.group.add(new Option(label, i)));
  for (const field of filters) field.parentElement.hidden = field.options?.length === 1;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function item(quote) {
  const sentence = element("p", "");
  sentence.dir = "auto";
  sentence.style.margin = 0;
  for (let i = 0; i < quote.pieces.length; i += 2) {
    const [text, marks] = quote.pieces.slice(i, i + 2);
    const classes = [1, 2, 4].filter((mark) => marks & mark).map((mark) => `m${mark}`);
    sentence.append(marks ? element("mark", classes.join(" "), text) : text);
  }
  const facts = [
    names.subjects[quote.category]?.[1], `${quote.confidence}% confidence`, `row ${quote.row}`,
    quote.day, quote.rating !== null && `rated ${quote.rating}`, names.groups[quote.group],
  ].filter(Boolean);
  const feeling = element("span", "tone", FEELINGS[quote.polarity]);
  const block = element("blockquote", "", sentence, element("p", "soft", feeling, ` · ${facts.join(" · ")}`));
  if (quote.why) {
    const [mode, words, entity, related] = quote.why;
    const scored = (pairs) => pairs.map(([name, score]) => `${name} (${score.toFixed(2)})`).join(", ");
    const parts = [
      words.length && `Why: ${scored(words)}. ${MODES[mode]}`,
      related.length && `Related to ${entity}: ${scored(related)}.`,
    ];
    block.append(element("p", "soft", parts.filter(Boolean).join(" ")));
  }
  return element("li", quote.polarity, block);
}

function showMore() {
  const shown = byId("list").children.length;
  byId("list").append(...matching.slice(shown, shown + PAGE).map(item));
  byId("more").hidden = shown + PAGE >= matching.length;
}

function refresh() {
  const words = filters.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = ["polarity", "category", "aspect", "group", "period"]
    .map((key) => [key, filters[key].value]).filter(([, value]) => value);
  const least = Number(filters.confidence.value);
  const fits = (quote, [key, value]) =>
    value === "recent" ? quote.period >= names.recent : String(quote[key]) === value;
  matching = quotes.filter((quote) => quote.confidence >= least
    && wanted.every((pair) => fits(quote, pair)) && words.every((word) => quote.text.includes(word)));

  const chosen = ["category", "aspect", "group"].filter((key) => filters[key].value);
  byId("title").textContent = chosen.map((key) => filters[key].selectedOptions[0].text).join(" · ") || "Quotes";
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const reviews = new Set(matching.map((quote) => quote.row)).size;
  const sample = names.sampled ? " The quotes are a sample; the report's counts cover every review." : "";
  byId("count").textContent = matching.length
    ? `${counted(matching.length, "quote")} from ${counted(reviews, "review")}, the surest first.${sample}`
    : `No quote matches.${sample}`;
  byId("list").replaceChildren();
  byId("reading").scrollTop = 0;
  showMore();
}

function open(wanted) {
  if (!quotes) load();
  for (const field of filters) field.value = wanted[field.name] ?? "";
  refresh();
  dialog.showModal();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-open]") ?? target.closest("tbody tr")?.querySelector("[data-open]");
  if (button) open(button.dataset);
  else if (target === dialog || target === byId("close")) dialog.close();
});
byId("more").addEventListener("click", showMore);
byId("filters").addEventListener("input", refresh);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("find").hidden = false;
byId("find").addEventListener("submit", (event) => {
  event.preventDefault();
  open({ words: event.target.elements.words.value });
});
