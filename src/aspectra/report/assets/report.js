// The page's state is in its address. Reviews are untrusted, so they only ever become text nodes.
"use strict";
const PAGE = 40;
const POLARITIES = ["negative", "neutral", "positive", "request"];
const FEELINGS = { negative: "Complaint", neutral: "Neutral", positive: "Praise", request: "Request" };
const CHOICES = ["polarity", "topic", "category", "aspect", "group", "period"];
const [DECISIVE, SOUGHT] = [4, 8];
const byId = (id) => document.getElementById(id);
const names = JSON.parse(byId("names").textContent);
const labels = new Map(names.headings.map(([number, , label]) => [number, label]));
const dialog = document.querySelector("dialog");
const filters = byId("filters").elements;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// The address

const address = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");

function go(changes, how = "pushState", state = null) {
  const next = address();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  history[how](state, "", location.href.split("#")[0] + (`${next}` && `#${next}`));
  return follow();
}

async function follow() {
  const wanted = address();
  const waiting = showView(wanted);
  wanted.has("quotes") ? showPanel(wanted) : dialog.close();
  await waiting;
}

const noFilters = () => Object.fromEntries([...filters].filter((f) => f.name).map((f) => [f.name, ""]));

function openQuotes(wanted) {
  const page = address();
  const inherited = { group: page.get("show"), doubtful: byId("sure")?.checked && "hidden" };
  go({ quotes: "1", ...noFilters(), ...inherited, ...wanted }, "pushState", { opened: true });
}

function closeQuotes() {
  if (history.state?.opened) history.back();
  else go({ quotes: "", ...noFilters() }, "replaceState");
}

// The page: all reviews or one group's, with or without the doubtful opinions

const wholeView = [...byId("view").childNodes];
let views;
let currentView = "/";

async function unpackViews() {
  const bytes = Uint8Array.from(atob(byId("views").textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function showView(wanted) {
  const group = wanted.get("show") in names.groups ? wanted.get("show") : "";
  // Among many groups, each has one short page.
  const short = group !== "" && names.manyGroups;
  const sure = Boolean(wanted.has("sure") && byId("sure") && !short);
  if (byId("show")) byId("show").value = group;
  if (byId("sure")) Object.assign(byId("sure"), { checked: sure, disabled: short });
  const key = `${group}/${sure ? "sure" : ""}`;
  if (key !== currentView) {
    currentView = key;
    const pages = key !== "/" && (await (views ??= unpackViews()));
    if (key !== currentView) return;
    // This markup is the report's own, in which every value was escaped.
    if (pages) byId("view").innerHTML = pages[Number(sure)][group === "" ? 0 : Number(group) + 1];
    else byId("view").replaceChildren(...wholeView);
    showLatestPeriods();
  }
  const chosen = wanted.get("subjects")?.split(".");
  for (const box of document.querySelectorAll("[data-pile]")) {
    box.checked = chosen ? chosen.includes(box.dataset.pile) : box.defaultChecked;
    for (const cell of document.querySelectorAll(`[data-column="${box.dataset.pile}"]`)) cell.hidden = !box.checked;
  }
}

function showLatestPeriods() {
  document.querySelector("#trend .scroll")?.scrollTo(1e6, 0);
}

function saveTable(button) {
  const field = (cell) => {
    const text = (cell.dataset.csv ?? cell.textContent).trim().replace(/\s+/g, " ").replaceAll("−", "-");
    const isNumber = /^[-+]?[\d,]*\.?\d+%?$/.test(text) && cell.tagName === "TD";
    // A spreadsheet would run text that starts like a formula.
    const safe = isNumber ? text.replaceAll(",", "") : text.replace(/^(?=[-=+@])/, "'");
    return `"${safe.replaceAll('"', '""')}"`;
  };
  const lines = [...button.closest("section").querySelector("table").rows].map((row) =>
    [...row.cells].filter((cell) => !cell.hidden && !("skip" in cell.dataset)).map(field).join(","));
  const href = URL.createObjectURL(new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${button.dataset.save}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function copySentences(button) {
  getSelection().selectAllChildren(byId("sentences"));
  const writing = navigator.clipboard?.writeText(byId("sentences").innerText);
  const copied = await writing?.then(() => true, () => false);
  button.textContent = copied ? "Copied" : "Selected: press Ctrl+C";
  if (copied) getSelection().removeAllRanges();
}

// The quotes

let passages;
let matching = [];
let patterns = [];
let shownFilters;

// Parsing waits for the first click, so that a large report opens at once.
function loadQuotes() {
  passages = JSON.parse(byId("quotes").textContent).map(
    ([text, row, words, whole, review, group, period, day, rating, opinions]) => ({
      text, row, words, whole, review, group, period, day, rating,
      opinions: opinions.map(([start, end, cut, feeling, merit, confidence, category, topic, aspect, marks, related]) => (
        { start, end, cut, merit, category, topic, aspect, marks, related,
          polarity: POLARITIES[feeling], doubtful: confidence < names.doubtful })),
    }),
  );
  const sorted = names.headings.slice().sort((a, b) => a[2].localeCompare(b[2]));
  for (const [number, kind, label] of sorted) filters[kind].add(new Option(label, number));
  names.periods.forEach((label, i) => filters.period.add(new Option(label, i)));
  names.groups.forEach((label, i) => filters.group.add(new Option(label, i)));
  for (const field of byId("choices").querySelectorAll("select")) field.parentElement.hidden = field.length === 1;
  byId("decisive").hidden = !passages.some((passage) =>
    passage.opinions.some(({ marks }) => marks.some((mark, i) => i % 3 === 2 && mark === DECISIVE)));
  unfoldFilters(matchMedia("(min-width: 721px) and (min-height: 560px)").matches);
}

function unfoldFilters(open) {
  byId("choices").hidden = !open;
  byId("unfold").setAttribute("aria-expanded", open);
}

// Whole words, with their plain endings; "a phrase" in order; and * for any ending.
function searchPatterns(query) {
  const terms = [...query.replace(/[“”„]/g, '"').matchAll(/"([^"]*)"?|[^\s"]+/g)].map((m) => (m[1] ?? m[0]).trim());
  const spaced = /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]$/u;
  return terms.filter((term) => term.replaceAll("*", "")).map((term) => {
    const body = term.replace(/[\\^$.+?()[\]{}|/]/g, "\\$&").replace(/\*+/g, "\\p{L}*")
      .replace(/['’‘`]/g, "['’‘`]?").replace(/\s+/g, "\\s+");
    const before = spaced.test(term[0]) ? "(?<![\\p{L}\\d])" : "";
    const after = spaced.test(term.at(-1)) ? "(?:s|es|e?d|ing)?(?![\\p{L}\\d])" : "";
    return new RegExp(before + body + after, "giu");
  });
}

// One entry for each sentence that has a wanted opinion, or for each text that has no opinion.
function findQuotes() {
  const wanted = CHOICES.map((key) => [key, filters[key].value]).filter(([, value]) => value);
  const ofText = wanted.filter(([key]) => key === "group" || key === "period");
  const ofOpinion = wanted.filter((pair) => !ofText.includes(pair));
  const fits = (item, [key, value]) =>
    value.startsWith("from") ? item[key] >= Number(value.slice(4)) : String(item[key]) === value;
  const hasWords = (words) => patterns.every((pattern) => words.search(pattern) >= 0);
  const [hidden, text] = [filters.doubtful.value, filters.text.value];
  const found = [];
  for (const passage of passages) {
    if (!ofText.every((pair) => fits(passage, pair)) || (text && text !== String(passage.text))) continue;
    if (!hasWords(passage.words)) continue;
    const held = passage.opinions.filter((opinion) => !(hidden && opinion.doubtful));
    const whole = { passage, start: 0, end: passage.words.length, cut: passage.whole ? 0 : 2, merit: -1 };
    if (text && passage.whole) {
      found.push({ ...whole, opinions: held });
      continue;
    }
    const sentences = new Map();
    for (const opinion of held) {
      const { start, end, cut, merit } = opinion;
      if (!ofOpinion.every((pair) => fits(opinion, pair)) || !hasWords(passage.words.slice(start, end))) continue;
      const entry = sentences.get(start) ?? { passage, start, end, cut, merit, opinions: [] };
      entry.opinions.push(opinion);
      entry.merit = Math.max(entry.merit, merit);
      sentences.set(start, entry);
    }
    found.push(...sentences.values());
    const silent = !held.length && ofOpinion.every(([, value]) => value === "none");
    if (silent || (!sentences.size && !ofOpinion.length)) found.push({ ...whole, opinions: [] });
  }
  return found.sort((a, b) => b.merit - a.merit);
}

function markedText({ passage, opinions }, start, end) {
  const words = passage.words.slice(start, end);
  const spans = opinions.flatMap(({ marks, polarity }) => marks.flatMap((at, i) =>
    (i % 3 ? [] : [[at - start, marks[i + 1] - start, marks[i + 2], polarity]])));
  for (const pattern of patterns) {
    for (const match of words.matchAll(pattern)) spans.push([match.index, match.index + match[0].length, SOUGHT]);
  }
  const inner = spans.flatMap((span) => span.slice(0, 2)).filter((at) => at > 0 && at < words.length);
  const cuts = [...new Set([0, words.length, ...inner])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, i) => {
    const over = spans.filter((span) => span[0] <= cuts[i] && cuts[i] < span[1]);
    const classes = [...new Set(over.map((span) => `m${span[2]}`)), over[0]?.[3] ?? ""];
    return over.length ? element("mark", classes.join(" "), words.slice(cuts[i], to)) : words.slice(cuts[i], to);
  });
}

function item(entry) {
  const { passage, opinions, start, end, cut } = entry;
  const sentence = element("p", "said", cut & 1 ? "…" : "", ...markedText(entry, start, end), cut & 2 ? "…" : "");
  sentence.dir = "auto";
  const tags = new Map(opinions.map((opinion) => {
    const about = labels.get(opinion.topic) ?? labels.get(opinion.category);
    return [FEELINGS[opinion.polarity] + (about ? `: ${about}` : "") + (opinion.doubtful ? " (doubtful)" : ""), opinion];
  }));
  const rating = names.scale === "yes" ? (passage.rating ? "said yes" : "said no") : `rated ${passage.rating}`;
  const facts = [
    ...[...tags].map(([tag, opinion]) => element("span", `tone ${opinion.polarity}`, tag)),
    !passage.opinions.length && "No opinion found",
    passage.rating !== null && rating, passage.day, names.groups[passage.group], `row ${passage.row}`,
  ];
  if (passage.whole && end - start < passage.words.trim().length) {
    const button = Object.assign(element("button", "quiet whole-review", "Whole review"), { type: "button" });
    const [short, long] = [[...sentence.childNodes], () => markedText(entry, 0, passage.words.length)];
    button.setAttribute("aria-expanded", false);
    button.addEventListener("click", () => {
      const open = button.getAttribute("aria-expanded") === "false";
      sentence.replaceChildren(...(open ? long() : short));
      button.setAttribute("aria-expanded", open);
      button.textContent = open ? "Only the quote" : "Whole review";
    });
    facts.push(button);
  }
  const line = element("p", "soft", ...facts.filter(Boolean).flatMap((fact, i) => (i ? [" · ", fact] : [fact])));
  const block = element("blockquote", "", sentence, line);
  const related = [...new Set(opinions.flatMap((opinion) => opinion.related ?? []))];
  if (related.length) block.append(element("p", "soft", `Decided in part by its link to: ${related.join(", ")}.`));
  const feelings = new Set(opinions.map((opinion) => opinion.polarity));
  return Object.assign(element("li", feelings.size === 1 ? opinions[0].polarity : "neutral", block), { tabIndex: -1 });
}

function showMore() {
  const shown = byId("list").children.length;
  byId("list").append(...matching.slice(shown, shown + PAGE).map(item));
  byId("more").hidden = shown + PAGE >= matching.length;
  return byId("list").children[shown];
}

function panelTitle() {
  const chosen = CHOICES.filter((key) => filters[key].value).map((key) => filters[key].selectedOptions[0].text);
  const review = filters.text.value && matching.length && `Row ${matching[0].passage.row}`;
  const sought = filters.words.value.trim() && `“${filters.words.value.trim().replace(/["“”]/g, "")}”`;
  return [review, ...chosen, sought].filter(Boolean).join(" · ") || "All quotes";
}

function showPanel(wanted) {
  if (!passages) loadQuotes();
  const from = wanted.get("period")?.match(/^from(\d+)$/);
  if (from && names.periods[from[1]] && ![...filters.period].some((option) => option.value === from[0])) {
    filters.period.add(new Option(`Since ${names.periods[from[1]].replace(/ and \w+$/, "")}`, from[0]), 1);
  }
  const keys = Object.keys(noFilters());
  for (const key of keys) {
    if (filters[key].value !== (wanted.get(key) ?? "")) filters[key].value = wanted.get(key) ?? "";
    if (filters[key].selectedIndex < 0) filters[key].value = "";
  }
  const now = JSON.stringify(keys.map((key) => filters[key].value));
  if (dialog.open && now === shownFilters) return;
  shownFilters = now;
  patterns = searchPatterns(filters.words.value);
  matching = findQuotes();
  const reviews = new Set(matching.map(({ passage }) => passage.review)).size;
  const sample = names.sampled ? " The quotes are a sample; the report's counts cover every review." : "";
  byId("title").textContent = panelTitle();
  byId("count").textContent = matching.length
    ? `${counted(matching.length, "quote")} from ${counted(reviews, "review")}, the clearest first.${sample}`
    : `No quote matches.${sample}`;
  byId("sought").hidden = !patterns.length;
  byId("list").replaceChildren();
  showMore();
  if (!dialog.open) {
    const root = document.documentElement;
    root.style.setProperty("--scrollbar", `${innerWidth - root.clientWidth}px`);
    dialog.showModal();
    byId("reading").focus();
  }
  byId("reading").scrollTop = 0;
}

// What the reader does

const ACTIONS = {
  "[data-open]": (button) => openQuotes(Object.fromEntries(new URLSearchParams(button.dataset.open))),
  "[data-show]": (button) => go({ show: button.dataset.show }).then(() => {
    scrollTo(0, 0);
    byId("show").focus();
  }),
  "[data-save]": saveTable,
  "[data-copy]": copySentences,
  "[data-more]": (button) => {
    const later = button.closest("section").querySelectorAll(".later");
    for (const rows of later) rows.hidden = false;
    later[0].querySelector("button").focus();
    button.parentElement.hidden = true;
  },
  "[data-unfold]": (button) => {
    const open = button.getAttribute("aria-expanded") === "false";
    button.setAttribute("aria-expanded", open);
    for (const row of button.closest("tbody").querySelectorAll(".inner")) row.hidden = !open;
  },
  // A link to a section must not replace the state in the address.
  "a[href^='#']": (link) => {
    const section = Object.assign(byId(link.hash.slice(1)), { tabIndex: -1 });
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  },
  "#close": closeQuotes,
  "#clear": () => go(noFilters(), "replaceState", history.state),
  "#unfold": () => unfoldFilters(byId("choices").hidden),
  "#more": () => showMore().focus({ preventScroll: true }),
  "#view blockquote": (quote) => getSelection().isCollapsed && quote.querySelector("button").click(),
  "#list .said": (quote) => getSelection().isCollapsed && quote.parentElement.querySelector("button")?.click(),
};

document.addEventListener("click", (event) => {
  if (event.target === dialog) return closeQuotes();
  const selector = Object.keys(ACTIONS).find((each) => event.target.closest(each));
  if (!selector) return;
  event.preventDefault();
  ACTIONS[selector](event.target.closest(selector));
});
document.addEventListener("change", ({ target }) => {
  if (target.id === "show") go({ show: target.value });
  if (target.id === "sure") go({ sure: target.checked && "1" });
  if (!target.dataset.pile) return;
  const chosen = [...document.querySelectorAll("[data-pile]:checked")].map((box) => box.dataset.pile);
  go({ subjects: chosen.join(".") || "none" }, "replaceState");
});
dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeQuotes();
});
byId("filters").addEventListener("input", ({ target }) => go({ [target.name]: target.value }, "replaceState", history.state));
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("find").addEventListener("submit", (event) => {
  event.preventDefault();
  openQuotes({ words: event.target.elements.words.value });
});
addEventListener("popstate", follow);

names.groups.forEach((label, i) => byId("show").add(new Option(label, i)));
byId("controls").hidden = false;
document.body.classList.add("scripted");
showLatestPeriods();
// When a shared address opens the quotes, Back closes them too.
if (address().has("quotes") && !history.state?.opened) {
  const shared = Object.fromEntries(address());
  go({ quotes: "", ...noFilters() }, "replaceState");
  go(shared, "pushState", { opened: true });
} else follow();
