// The service's own page. Reviews are untrusted, so they only ever become text nodes.
"use strict";
const byId = (id) => document.getElementById(id);
const schemes = [...byId("schemes").options].map((option) => option.value);
let current = null;

async function call(path, options = {}) {
  const key = byId("key").value.trim();
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(`v1/${path}`, { ...options, headers });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(response.status === 401 ? "The API key is missing or wrong." : problem.detail);
}

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function tell(id, message, failed = false) {
  Object.assign(byId(id), { textContent: message, className: failed ? "error" : "" });
}

// Offsets count code points, and JavaScript's strings do not.
function highlight(text, opinions) {
  const letters = Array.from(text);
  const styles = letters.map(() => "");
  const paint = (span, style) => span && styles.fill(style, span.start, span.end);
  for (const o of opinions) paint(o.expression, `${o.polarity} m2`);
  for (const o of opinions) o.explanation?.words.forEach((word) => paint(word, `${o.polarity} m4`));
  for (const o of opinions) paint(o.aspect, `${o.polarity} m1`);
  byId("marked").replaceChildren();
  for (let start = 0, end = 1; end <= letters.length; end++) {
    if (styles[end] === styles[start]) continue;
    const piece = letters.slice(start, end).join("");
    byId("marked").append(styles[start] ? element("mark", styles[start], piece) : piece);
    start = end;
  }
}

async function analyseText() {
  const typed = byId("categories").value.trim();
  const own = typed.split(",").map((name) => name.trim()).filter(Boolean);
  const categories = schemes.includes(typed.toLowerCase()) ? typed.toLowerCase() : own.length ? own : null;
  const body = JSON.stringify({ texts: [byId("review").value], categories, explain: byId("explain").checked });
  const headers = { "Content-Type": "application/json" };
  const [result] = (await (await call("analyze", { method: "POST", body, headers })).json()).results;
  if (result.error) throw new Error(result.error);
  highlight(result.text, result.opinions);
  byId("opinions").replaceChildren(...result.opinions.map((o) => {
    const row = element("tr", o.polarity, "");
    row.append(
      element("th", "", o.aspect?.text ?? "(implied)"), element("td", "", o.expression?.text ?? ""),
      element("td", "", o.category ?? ""), element("td", "tone", o.polarity),
      element("td", "", `${Math.round(100 * o.confidence)}%`),
    );
    return row;
  }));
  byId("found").hidden = !result.opinions.length;
  tell("said", `${result.opinions.length || "No"} opinion${result.opinions.length === 1 ? "" : "s"} found.`);
}

async function analyseFile(file) {
  const mine = (current = {});
  const fields = [...new FormData(byId("many")), ["categories", byId("categories").value.trim()]];
  const query = new URLSearchParams([...fields.filter(([, value]) => value), ["name", file.name.slice(-200)]]);
  query.set("explain", byId("explain").checked);
  byId("results").hidden = true;
  byId("progress").hidden = false;
  byId("progress").removeAttribute("value");
  tell("state", "Sending the file.");
  let job = await (await call(`files?${query}`, { method: "POST", body: file })).json();
  while (current === mine && ["waiting", "running"].includes(job.state)) {
    await new Promise((resolve) => setTimeout(resolve, 300));
    job = await (await call(`files/${job.id}`)).json();
    if (current !== mine) break;
    if (job.total) Object.assign(byId("progress"), { max: job.total, value: job.done });
    const counted = job.total && `${job.done.toLocaleString("en")} of ${job.total.toLocaleString("en")} reviews.`;
    tell("state", counted || (job.state === "waiting" ? "Waiting for another file." : "Reading the file."));
    byId("notes").replaceChildren(...job.notes.map((note) => element("li", "", note)));
  }
  try {
    if (current !== mine) return;
    if (job.error) throw new Error(job.error);
    for (const [part, ...links] of [["report", "open", "report"], ["table", "table"]]) {
      const address = URL.createObjectURL(await (await call(`files/${job.id}/${part}`)).blob());
      URL.revokeObjectURL(byId(part).href);
      for (const id of links) byId(id).href = address;
    }
    byId("table").download = `opinions.${query.get("table")}`;
    byId("results").hidden = false;
  } finally {
    // The browser has the results now, so the server need not keep them.
    await call(`files/${job.id}`, { method: "DELETE" });
  }
}

function startFile() {
  const [file] = byId("file").files;
  if (!file) return tell("state", "Choose a file first.", true);
  analyseFile(file).catch((error) => {
    tell("state", error.message, true);
    byId("progress").hidden = true;
    byId("columns").open = true;
  });
}

byId("one").addEventListener("submit", (event) => {
  event.preventDefault();
  tell("said", "Analysing.");
  analyseText().catch((error) => tell("said", error.message, true));
});
byId("many").addEventListener("submit", (event) => {
  event.preventDefault();
  startFile();
});
byId("file").addEventListener("change", startFile);
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    byId("file").files = event.dataTransfer.files;
    startFile();
  });
}
