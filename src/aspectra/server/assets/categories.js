// The choice of categories, and a pasted review under them. The server says how it reads a choice.
"use strict";
let codebook = null;
let typing = null;
const source = () => byId("many").elements.source.value;

function listing(read) {
  const more = read.names.length > 12 ? ` and ${read.names.length - 12} more` : "";
  const names = read.names.slice(0, 12).map((name) => `“${name}”`).join(", ");
  return read.names.length ? `${counted(read.names.length, "category", "categories")}: ${names}${more}.` : "Rules only.";
}

// Resolves to the keys that a job's request needs.
async function chosenCategories() {
  if (source() === "discover") return { discover: true };
  if (source() === "scheme") return { categories: byId("scheme").value || null };
  if (source() === "codebook") {
    if (!codebook) throw new Error("Choose the codebook's file.");
    return { categories: codebook.categories, codebook_text: codebook.text };
  }
  const typed = byId("categories").value.trim();
  if (!typed) throw new Error("Type your categories.");
  const read = await call("categories", { method: "POST", json: { typed }, patient: true });
  if (source() === "own" && typed === byId("categories").value.trim()) {
    tell("understood", read.warning ?? listing(read), Boolean(read.warning));
  }
  return { categories: read.categories };
}

function showSource() {
  for (const field of document.querySelectorAll("[data-source]")) field.hidden = field.dataset.source !== source();
  const scheme = facts.schemes[byId("scheme").value];
  tell("understood", {
    scheme: scheme ? listing({ names: Object.values(scheme) }) : "",
    codebook: codebook ? `${codebook.name} has ${listing(codebook).replace("Rules", "rules")}` : "",
    discover: "The feedback is sorted into its own subjects, which you can then rename and merge.",
  }[source()] ?? "");
  if (source() === "own" && byId("categories").value.trim()) {
    chosenCategories().catch((error) => tell("understood", error.message, true));
  }
  const typed = byId("categories").value;
  tabMemory.set("categories", { source: source(), scheme: byId("scheme").value, typed, codebook });
}

function recallCategories() {
  const saved = tabMemory.get("categories");
  if (saved) {
    byId("many").elements.source.value = saved.source;
    byId("scheme").value = saved.scheme;
    byId("categories").value = saved.typed;
    codebook = saved.codebook;
  }
  showSource();
}

async function useCodebook(file) {
  byId("many").elements.source.value = "codebook";
  codebook = null;
  showSource();
  try {
    const { id } = await upload(file);
    const read = await call("categories", { method: "POST", json: { upload: id }, patient: true })
      .finally(() => call(`uploads/${id}`, { method: "DELETE" }).catch(() => {}));
    codebook = { ...read, name: file.name };
    showSource();
  } catch (error) {
    tell("understood", error.message, true);
  }
}

let pasting = null;

async function analyseText() {
  const mine = (pasting = {});
  const text = byId("review").value;
  if (Array.from(text).length > facts.mostCharacters) {
    throw new Error(`This is over ${number(facts.mostCharacters)} characters. Save it as a file, and drop that above.`);
  }
  const categories = (await chosenCategories()).categories ?? null;
  const json = { texts: [text], categories, explain: byId("explain").checked };
  const [result] = (await call("analyze", { method: "POST", json, patient: true })).results;
  if (pasting !== mine) return;
  if (result.error) throw new Error(result.error);
  const labels = new Map(Object.entries(facts.schemes[categories?.extends?.toLowerCase?.() ?? result.source.scheme] ?? {}));
  byId("marked").replaceChildren(highlighted(result.text, result.opinions));
  byId("opinions").replaceChildren(...result.opinions.map((o) => element(
    "tr", { className: o.polarity },
    element("th", {}, o.topic ?? o.aspect?.text ?? "(implied)"), element("td", {}, o.expression?.text),
    element("td", {}, labels.get(o.category) ?? o.category), element("td", { className: "tone" }, FEELINGS[feelingOf(o)]),
    element("td", {}, `${Math.round(100 * o.confidence)}%`),
  )));
  byId("key-explained").hidden = !json.explain;
  byId("found").hidden = !result.opinions.length;
  const count = result.opinions.length ? counted(result.opinions.length, "opinion") : "No opinions";
  tell("said", [`${count} found.`, ...result.warnings].join(" "), result.warnings.length > 0);
}

byId("source").addEventListener("change", showSource);
byId("scheme").addEventListener("change", showSource);
byId("categories").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(showSource, 400);
});
byId("codebook-file").addEventListener("change", (event) => {
  const [file] = event.target.files;
  if (file) useCodebook(file).then(() => (event.target.value = ""));
});
byId("to-paste").addEventListener("click", (event) => {
  event.preventDefault(); // the address holds the job
  byId("review").focus();
});
byId("one").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("found").hidden = true;
  byId("marked").replaceChildren();
  tell("said", "Analysing.");
  analyseText().catch((error) => tell("said", error.message, true));
});
