// The chosen files. Each has a card with its preview, and settings that are its own.
"use strict";
const ENCODINGS = [
  ["utf-8", "Unicode (UTF-8)"], ["utf-16", "Unicode (UTF-16)"], ["cp1252", "Western European"],
  ["mac-roman", "Western European (Mac)"], ["cp1250", "Central European"], ["cp1251", "Cyrillic"],
  ["cp1253", "Greek"], ["cp1254", "Turkish"], ["cp1255", "Hebrew"], ["cp1256", "Arabic"],
  ["cp932", "Japanese"], ["gb18030", "Chinese, simplified"], ["big5", "Chinese, traditional"], ["cp949", "Korean"],
];
const HEADINGS = [["none", "Any comments"], ["pros", "What was liked"], ["cons", "What was disliked"], ["suggestions", "Suggestions"]];
let cards = [];

class FileCard {
  constructor(name) {
    this.name = name;
    this.settings = {};
    this.body = element("div");
    this.status = element("p", { role: "status" });
    const remove = button("Remove", () => { this.remove(); byId("file").focus(); }, { "aria-label": `Remove ${name}` });
    const header = element("header", {}, element("h3", { dir: "auto" }, name), remove);
    this.node = element("section", { className: "file", "aria-label": name }, header, this.body, this.status);
    byId("files").append(this.node);
    cards.push(this);
  }

  async send(file) {
    this.body.replaceChildren();
    tell(this.status, "Sending the file.");
    try {
      this.id = (await upload(file)).id;
    } catch (error) {
      return this.fail(error, () => (this.ready = this.send(file)));
    }
    if (cards.includes(this)) await this.look(true);
    else this.remove();
  }

  // With `afresh`, the columns may be others, and the server suggests settings for them.
  async look(afresh) {
    const mine = (this.asking = {});
    if (afresh) tell(this.status, "Reading the file.");
    try {
      const preview = await call(`uploads/${this.id}/preview`, { method: "POST", json: this.settings, patient: true });
      if (this.asking !== mine) return;
      if (afresh) this.draw(preview);
      if (this.order) this.order.hidden = !preview.needs_date_order && !this.settings.date_order;
      const unticked = preview.records && !this.settings.text_column?.length;
      this.problem = unticked ? "Tick the columns that hold the feedback." : preview.problem;
      tell(this.status, this.problem ?? "", Boolean(this.problem));
      rememberFiles();
    } catch (error) {
      if (this.asking === mine) this.fail(error, () => (this.ready = this.look(true)));
    }
  }

  fail(error, retry) {
    this.problem = error.message;
    this.retry = [0, 401, 429, 503].includes(error.status) ? retry : null;
    this.body.replaceChildren(...(this.retry ? [button("Try again", retry)] : []));
    tell(this.status, error.message, true);
  }

  draw(preview) {
    this.retry = null;
    const found = preview.settings;
    if (preview.records) {
      this.settings = { ...found, date_column: found.date_column ?? "none", rating_column: found.rating_column ?? "none" };
    }
    this.headings = element("div", { className: "fields" });
    if (preview.records) this.tick(preview.columns, found.text_column);
    const focused = this.node.contains(document.activeElement) && document.activeElement.name;
    this.body.replaceChildren(
      element("p", { className: "soft" }, [preview.records ? `${counted(preview.records, "row")}.` : "", ...preview.notes].join(" ")),
      preview.records ? this.columnTable(preview.columns) : "",
      element("div", { className: "fields" }, ...this.fields(preview)),
      this.headings,
    );
    if (focused) this.body.querySelector(`[name=${focused}]`)?.focus();
  }

  columnTable(columns) {
    const shown = Math.min(3, columns[0]?.cells.length ?? 0);
    const rows = columns.map((column) => {
      const box = element("input", { type: "checkbox", name: "text_column", value: column.name });
      box.checked = this.settings.text_column.includes(column.name);
      const label = element("label", { className: "check", dir: "auto" }, box, titleOf(column));
      const cells = column.cells.slice(0, shown).map((cell) => element("td", { dir: "auto", title: cell }, cell));
      return element("tr", {}, element("th", { scope: "row" }, label), ...cells);
    });
    const titles = ["Tick the columns to analyse", ...Array.from({ length: shown }, (_, i) => `Example ${i + 1}`)];
    const head = element("thead", {}, element("tr", {}, ...titles.map((title) => element("th", {}, title))));
    const onchange = () => {
      this.tick(columns, [...table.querySelectorAll(":checked")].map((box) => box.value));
      this.change({});
    };
    const table = element("table", { onchange }, head, element("tbody", {}, ...rows));
    return element("div", { className: "scroll" }, table);
  }

  // Under "What could we do better?", a thing that is only named is asked for.
  tick(columns, names) {
    const { text_column: before, heading: given = [] } = this.settings;
    const ticked = columns.filter((column) => names.includes(column.name));
    const heading = ticked.map((column) => given[before.indexOf(column.name)] ?? column.heading);
    Object.assign(this.settings, { text_column: ticked.map((column) => column.name), heading });
    this.headings.replaceChildren(...ticked.map((column, i) => element(
      "label", { dir: "auto" }, `“${titleOf(column).slice(0, 40)}” holds`,
      select(HEADINGS, heading[i], { name: "heading", onchange: (event) => { heading[i] = event.target.value; rememberFiles(); } }),
    )));
  }

  fields(preview) {
    const field = (label, name, choices, onchange = (value) => this.change({ [name]: value })) =>
      element("label", {}, label, select(choices, this.settings[name] ?? "", {
        name, onchange: (event) => onchange(event.target.value || null),
      }));
    const reread = (name) => (value) => {
      this.settings = { sheet: this.settings.sheet, encoding: this.settings.encoding, [name]: value };
      this.ready = this.look(true);
    };
    const columns = preview.columns.map((column) => [column.name, titleOf(column).slice(0, 80)]);
    this.order = field("Date order", "date_order", [["", "Choose"], ["dmy", "Day first"], ["mdy", "Month first"]]);
    const dates = field("Date", "date_column", [["none", "None"], ...columns], (value) => {
      this.order.querySelector("select").value = "";
      this.change({ date_column: value, date_order: null });
    });
    const ofColumns = [
      dates, this.order, field("Rating", "rating_column", [["none", "None"], ...columns]),
      field("Compare by", "by", [["", "Nothing"], ...columns]),
    ];
    const sheets = [["", "Found for you"], ...preview.sheets.map((name) => [name, name])];
    const isText = preview.encoding || this.settings.encoding;
    return [
      ...(preview.records ? ofColumns : []),
      preview.sheets.length > 1 && field("Sheet", "sheet", sheets, reread("sheet")),
      isText && field("Encoding, if letters look wrong", "encoding", [["", "Found for you"], ...ENCODINGS], reread("encoding")),
    ];
  }

  change(settings) {
    Object.assign(this.settings, settings);
    if (settings.by) byId("compare").checked = false;
    this.ready = this.look(false);
  }

  remove() {
    this.asking = null;
    cards = cards.filter((card) => card !== this);
    this.node.remove();
    rememberFiles();
    if (this.id) call(`uploads/${this.id}`, { method: "DELETE" }).catch(() => {}); // or else it expires
  }
}

const titleOf = (column) => (column.caption ? `${column.name}: ${column.caption}` : column.name);

function rememberFiles() {
  byId("comparing").hidden = cards.length < 2;
  tabMemory.set("files", cards.filter((card) => card.id).map(({ id, name, settings, used }) => ({ id, name, settings, used })));
}

function recallFiles() {
  for (const saved of tabMemory.get("files") ?? []) {
    const card = Object.assign(new FileCard(saved.name), saved);
    card.ready = card.look(true);
  }
}

// Files that have been analysed make way for new ones, and so do their results.
async function addFiles(dropped) {
  const codebooks = dropped.filter((file) => /\.toml$/i.test(file.name));
  const files = dropped.filter((file) => !codebooks.includes(file));
  const staying = cards.filter((card) => !card.used);
  if (codebooks.length > 1) return tell("dropped", "Drop one codebook at a time.", true);
  if (files.length + staying.length > facts.mostFiles) {
    return tell("dropped", `At most ${facts.mostFiles} files can be analysed together.`, true);
  }
  tell("dropped", "");
  if (codebooks.length) useCodebook(codebooks[0]);
  if (!files.length || !(await leaveJob())) return;
  cards.filter((card) => card.used).forEach((card) => card.remove());
  if (!cards.length) byId("compare").checked = true;
  for (const file of files) {
    const card = new FileCard(file.name);
    card.ready = card.send(file);
  }
  rememberFiles();
}

async function chosenFiles() {
  await Promise.all(cards.map((card) => card.ready));
  if (!cards.length) throw new Error("Choose a file first.");
  const faulty = cards.find((card) => card.problem);
  if (faulty) throw Object.assign(new Error(`${faulty.name}: ${faulty.problem}`), { card: faulty });
  return cards.map((card) => ({ upload: card.id, ...card.settings }));
}

byId("file").addEventListener("change", (event) => {
  const files = [...event.target.files];
  event.target.value = ""; // so that the same file can be chosen again
  addFiles(files);
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") addFiles([...event.dataTransfer.files]);
  });
}
