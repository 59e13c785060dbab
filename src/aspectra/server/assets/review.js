// Read a finished job's quotes, and correct them. The server keeps every change, and does the counting.
"use strict";
const PAGE_OF_QUOTES = 20;
const LISTED_TOPICS = 8;
let review = null;
// `category` is "" for the opinions that have none, and is left out for a topic in any category.
let view = {};
let changing = false;

const categoryNamed = (name) => review.categories.find((each) => each.name === name);
const topicsInView = () => (view.category === undefined ? review.topics : categoryNamed(view.category)?.topics ?? []);
const pileInView = () => (view.topic ? topicsInView().find((each) => each.name === view.topic) : categoryNamed(view.category));

function pileItem(pile, place, inside) {
  const [faults, praise] = [number(pile.negative), number(pile.positive)];
  const opener = button(element("span", { dir: "auto" }, pile.label), () => openPile(place), {
    className: "pile", "data-key": JSON.stringify(place),
    "aria-current": place.category === view.category && place.topic === view.topic,
    "aria-label": `${pile.label}: ${faults} complain, ${praise} praise`,
  });
  opener.append(element("span", { className: "negative tone" }, faults), element("span", { className: "positive tone" }, praise));
  return element("li", {}, opener, inside);
}

function drawPiles() {
  const sought = byId("find").value.trim().toLowerCase();
  const fits = (pile) => pile.label.toLowerCase().includes(sought);
  const ofCategory = (category) => {
    const isOpen = category.name === view.category;
    const topics = sought ? category.topics.filter(fits) : isOpen ? category.topics : [];
    if (!fits(category) && !topics.length) return [];
    const shown = view.all || sought ? topics : topics.filter((each, i) => i < LISTED_TOPICS || each.name === view.topic);
    const items = shown.map((topic) => pileItem(topic, { category: category.name, topic: topic.name }));
    if (shown.length < topics.length) {
      const showAll = () => { view.all = true; keepingFocus(drawPiles, () => document.querySelector("[aria-current=true]")); };
      items.push(element("li", {}, button(`All ${topics.length} topics`, showAll)));
    }
    return pileItem(category, { category: category.name }, items.length && element("ul", {}, ...items));
  };
  const items = byId("listing").value === "topics"
    ? review.topics.filter(fits).slice(0, sought ? undefined : 50).map((topic) => pileItem(topic, { topic: topic.name }))
    : review.categories.flatMap(ofCategory);
  byId("piles").replaceChildren(...(items.length ? items : [element("li", { className: "soft" }, "Nothing has that name.")]));
}

function drawPile() {
  const pile = pileInView();
  const home = view.topic && categoryNamed(view.category);
  byId("pile-title").textContent = home ? `${home.label} › ${pile.label}` : pile.label;
  const keywords = pile.keywords?.length ? ` Keywords: ${pile.keywords.join(", ")}.` : "";
  byId("pile-facts").textContent = `In ${counted(pile.mentions, "review")}.${keywords}`;
  const actions = view.topic
    ? { Rename: renameTopic, "Merge into": mergeTopic, "Move to a category": moveTopic }
    : pile.name ? { Rename: renameCategory, "Merge into": mergeCategory, "Add a keyword": addKeyword } : {};
  byId("pile-actions").replaceChildren(...Object.entries(actions).map(
    ([text, action]) => button(`${text}…`, () => action(pile), { "data-key": text }),
  ));
  const counts = { "": pile.mentions, negative: pile.negative, request: pile.requests, positive: pile.positive, neutral: pile.neutral };
  const feelings = Object.keys(counts).filter((each) => counts[each] || each === (view.feeling ?? ""));
  byId("feelings").replaceChildren(...feelings.map((feeling) => button(
    `${FEELINGS[feeling] ?? "All"} ${number(counts[feeling])}`,
    () => refresh({ ...view, feeling, shown: 0 }),
    { "aria-pressed": feeling === (view.feeling ?? ""), "data-key": `show ${feeling}` },
  )));
}

function quoteItem(quote, position) {
  const { opinion } = quote;
  const sentence = opinion.sentence ?? { text: quote.text, start: quote.start };
  const words = element("blockquote", { dir: "auto", id: `quote-${position}` }, highlighted(sentence.text, [opinion], sentence.start));
  // The second half of a double click would fall on the quote that has taken this one's place.
  const action = (text, act, key = text) => button(text, (event) => event.detail > 1 || act(), {
    "data-key": `${key} ${quote.id}`, "data-place": `${key} ${position}`, "aria-describedby": words.id,
  });
  const flips = ["positive", "negative"].filter((each) => each !== feelingOf(opinion)).map((polarity, i) =>
    action(polarity === "positive" ? "Is praise" : "Is a complaint", () => change({ action: "flip", opinion: quote.id, polarity }), `flip${i}`));
  const about = [opinion.topic, categoryNamed(opinion.category)?.label, job.files.length > 1 && quote.file, `row ${quote.row}`];
  const whole = quote.text.trim() !== sentence.text && element(
    "details", { className: "soft" }, element("summary", {}, quote.is_whole ? "The whole review" : "More of the review"),
    element("p", { dir: "auto" }, highlighted(quote.text, [opinion], quote.start)),
  );
  return element(
    "li", { className: opinion.polarity }, words,
    element("p", { className: "soft" }, element("span", { className: "tone" }, FEELINGS[feelingOf(opinion)]), ` · ${about.filter(Boolean).join(" · ")}`),
    whole,
    element("p", { className: "actions" }, action("Move…", () => moveQuote(quote)), ...flips,
      action("Dismiss", () => change({ action: "dismiss", opinion: quote.id })),
      opinion.sentence && action("Never count…", () => ignoreSentence(quote))),
  );
}

// Drawing replaces the buttons, and someone at the keyboard must not lose their place.
function keepingFocus(draw, fallback) {
  const active = document.activeElement;
  draw();
  if (active.isConnected && active.checkVisibility()) return;
  const alike = (name) => [...document.querySelectorAll(`[data-${name}]`)].find((each) => each.dataset[name] === active.dataset[name]);
  (alike("key") ?? alike("place") ?? fallback())?.focus({ preventScroll: true });
}

// Fetch and draw the quotes of `wanted`, or of the nearest pile that is left.
async function showView(wanted) {
  view = wanted;
  if (!pileInView()) view = { category: view.category };
  if (!pileInView()) view = { category: review.categories[0]?.name };
  const [mine, current] = [view, job];
  byId("desk").hidden = !pileInView();
  if (!pileInView()) return;
  const limit = Math.max(view.shown ?? 0, PAGE_OF_QUOTES);
  const asked = { category: view.category, topic: view.topic, feeling: view.feeling || undefined, limit };
  const query = new URLSearchParams(Object.entries(asked).filter(([, value]) => value !== undefined));
  const { total, quotes } = await call(`files/${job.id}/quotes?${query}`);
  if (view !== mine || job !== current) return;
  view.shown = quotes.length;
  tabMemory.set("view", { job: job.id, view });
  keepingFocus(() => {
    drawPiles();
    drawPile();
    byId("quotes").replaceChildren(...quotes.map(quoteItem));
    byId("quotes-explained").hidden = !quotes.some((quote) => quote.opinion.explanation);
    byId("more").hidden = total <= quotes.length || limit >= facts.mostQuotes;
    byId("more").textContent = `Show more of the ${number(total)}`;
  }, () => byId("pile-title"));
}

function reviewFailed(error) {
  if (error.status === 404) return jobFailed(error);
  byId("history").hidden = false;
  tell("changed", error.message, true);
}

const refresh = (wanted) => showView(wanted).catch(reviewFailed);

async function openPile(place) {
  await refresh(place);
  byId("pile-title").focus({ preventScroll: true });
  const isBelow = byId("pile").offsetTop > byId("piles").offsetTop;
  byId("pile-title").scrollIntoView({ block: isBelow ? "start" : "nearest" });
}

async function showReview(fresh, wanted, said = fresh.changes.at(-1) ?? "") {
  review = fresh;
  byId("totals").textContent = `${job.files.join(", ")}: ${counted(review.opinions, "opinion")} in ${counted(review.reviews, "review")}.`;
  byId("history").hidden = !said;
  byId("undo").hidden = !review.changes.length;
  tell("changed", said);
  showKept();
  await showView(wanted);
}

async function openReview() {
  const [current, saved] = [job, tabMemory.get("view")];
  const fresh = await call(`files/${job.id}/review`);
  if (job !== current) return;
  await showReview(fresh, saved?.job === job.id ? saved.view : {});
  byId("results").hidden = job !== current;
}

// The revision makes a request safe to repeat, and stops one that another tab has overtaken.
async function revise(path, options, wanted, said) {
  if (changing) return;
  changing = true;
  byId("desk").setAttribute("aria-busy", true);
  const current = job;
  try {
    const address = `files/${job.id}/${path}?revision=${review.revision}`;
    const fresh = await call(address, { ...options, patient: true });
    if (job === current) await showReview(fresh, wanted?.(fresh) ?? view, said);
  } catch (error) {
    if (job !== current) return;
    if (error.status === 409) await openReview().catch(reviewFailed);
    reviewFailed(error);
  } finally {
    changing = false;
    byId("desk").removeAttribute("aria-busy");
  }
}

const change = (json, wanted) => revise("changes", { method: "POST", json }, wanted);
const undo = () => review.changes.length && revise("changes/last", { method: "DELETE" }, null, `Undone: ${review.changes.at(-1)}`);
const textBox = (value, required = true) => element("input", { value, required, maxLength: 200, dir: "auto", pattern: ".*\\S.*" });
const others = (piles, name) => piles.filter((each) => each.name && each.name !== name).map((each) => [each.name, each.label]);
const namedAs = (piles, name) => piles.find((each) => [each.name, each.label].some((it) => it.toLowerCase() === name.toLowerCase()))?.name;

async function askCategory(question, advice, besides) {
  const [known, fresh] = [select(others(review.categories, besides)), textBox("", false)];
  fresh.required = !known.length;
  return (await ask(question, advice, "Move", { "To the category": known, "Or to a new one, called": fresh })) && (fresh.value.trim() || known.value);
}

async function askName(question, advice, yes, control) {
  control.required = true;
  const asked = ask(question, advice, yes, { [yes === "Merge" ? "Merge into" : "Name"]: control });
  control.select?.();
  return (await asked) && control.value.trim();
}

async function moveQuote({ id, opinion }) {
  const category = await askCategory("Move this opinion", opinion.sentence?.text.slice(0, 300) ?? "", opinion.category);
  if (category) change({ action: "move", opinion: id, category });
}

async function ignoreSentence({ id, opinion }) {
  const advice = `Wherever a sentence is only “${opinion.sentence.text.slice(0, 300)}”, it will have no opinion. The codebook keeps this.`;
  if (await ask("Never count this sentence?", advice, "Never count it")) change({ action: "ignore", opinion: id });
}

async function moveTopic(pile) {
  const category = await askCategory(`Move “${pile.label}”`, "All opinions on this topic go there, also in later files.");
  if (category) change({ action: "move_topic", topic: pile.name, category });
}

function renamed(kind, pile, name) {
  const piles = (fresh) => (kind === "topic" ? fresh.topics : fresh.categories);
  if (name) change({ action: `rename_${kind}`, [kind]: pile.name, name }, (fresh) => ({ ...view, [kind]: namedAs(piles(fresh), name) }));
}

const JOINS = "If another has that name, the two are merged.";
const renameCategory = async (pile) => renamed("category", pile, await askName(`Rename “${pile.label}”`, JOINS, "Rename", textBox(pile.label)));
const renameTopic = async (pile) => renamed("topic", pile, await askName(`Rename “${pile.label}”`, JOINS, "Rename", textBox(pile.label)));
const mergeCategory = async (pile) => renamed("category", pile, await askName(`Merge “${pile.label}”`, "", "Merge", select(others(review.categories, pile.name))));

async function mergeTopic(pile) {
  const choices = others(review.topics, pile.name).sort((a, b) => a[1].localeCompare(b[1]));
  renamed("topic", pile, await askName(`Merge “${pile.label}”`, "", "Merge", select(choices)));
}

async function addKeyword(pile) {
  const box = textBox("");
  const advice = "An opinion with this word or phrase in its clause, in any form of the word, goes here.";
  if (await ask(`A keyword for “${pile.label}”`, advice, "Add", { Keyword: box })) {
    change({ action: "add_keyword", category: pile.name, keyword: box.value.trim() });
  }
}

byId("listing").addEventListener("change", drawPiles);
byId("find").addEventListener("input", drawPiles);
byId("more").addEventListener("click", async () => {
  const first = view.shown;
  await refresh({ ...view, shown: Math.min(first + 2 * PAGE_OF_QUOTES, facts.mostQuotes) });
  byId("quotes").children[first]?.querySelector("button").focus();
});
byId("back").addEventListener("click", () => (document.querySelector("[aria-current=true]") ?? byId("listing")).focus());
byId("undo").addEventListener("click", undo);
document.addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  if (isUndo && review && !event.target.closest("input, textarea, dialog")) {
    event.preventDefault();
    undo();
  }
});
