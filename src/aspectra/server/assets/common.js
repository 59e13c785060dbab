// What the page's parts share. Reviews and names are untrusted, so they only ever become text nodes.
"use strict";
const byId = (id) => document.getElementById(id);
const facts = JSON.parse(byId("facts").textContent);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const FEELINGS = { negative: "Complaint", positive: "Praise", neutral: "Neutral", request: "Request" };
const feelingOf = (opinion) => (opinion.request ? "request" : opinion.polarity);
const OFFLINE = "The service cannot be reached. Check that it is running, and that you are connected.";

// A browser may refuse storage, and the page then only forgets sooner.
function memory(kind) {
  const tried = (action) => { try { return action(window[kind]); } catch { return null; } };
  return {
    get: (name) => tried((store) => JSON.parse(store.getItem(`aspectra.${name}`))),
    set: (name, value) => tried((store) => store.setItem(`aspectra.${name}`, JSON.stringify(value))),
  };
}
const tabMemory = memory("sessionStorage");
const browserMemory = memory("localStorage");

class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// With `patient`, a request that is safe to repeat rides out a few seconds without a network.
async function call(path, { method = "GET", json, body, patient = method === "GET" } = {}) {
  const key = byId("key").value.trim();
  if (/[^!-~]/.test(key)) throw new Refused(401, "The API key is missing or wrong.");
  const headers = { ...(json && { "Content-Type": "application/json" }), ...(key && { Authorization: `Bearer ${key}` }) };
  for (let tries = patient ? 10 : 1; tries > 0; tries--) {
    let response, content;
    try {
      response = await fetch(`v1/${path}`, { method, headers, body: json ? JSON.stringify(json) : body });
      content = await response.blob();
    } catch {
      if (tries > 1) await pause(500);
      continue;
    }
    const answer = content.type === "application/json" ? JSON.parse(await content.text()) : content;
    if (response.ok) return answer;
    if (response.status === 401) throw new Refused(401, "The API key is missing or wrong.");
    throw new Refused(response.status, answer.detail ?? "The service is busy. Try again in a moment.");
  }
  throw new Refused(0, OFFLINE);
}

function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...children.filter(Boolean));
  return made;
}

function button(text, onclick, properties = {}) {
  return element("button", { type: "button", className: "button small", onclick, ...properties }, text);
}

// `choices` are pairs of a value and its label.
function select(choices, value, properties = {}) {
  const options = choices.map(([each, label]) => element("option", { value: each, selected: each === value }, label));
  return element("select", properties, ...options);
}

function tell(place, message, failed = false) {
  const target = typeof place === "string" ? byId(place) : place;
  if (target.textContent !== message) target.textContent = message;
  target.classList.toggle("error", failed);
  if (failed) target.scrollIntoView({ block: "nearest" });
}

// `fields` maps labels to controls. Resolves to whether the user agreed.
function ask(question, advice, yes, fields = {}) {
  byId("question").textContent = question;
  byId("advice").textContent = advice;
  byId("yes").textContent = yes;
  byId("answers").replaceChildren(...Object.entries(fields).map(([label, control]) => element("label", {}, label, control)));
  const dialog = byId("dialog");
  dialog.returnValue = "";
  dialog.showModal();
  (Object.values(fields)[0] ?? byId("no")).focus();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// `text` begins at `offset` of its review. Offsets count code points, and JavaScript's strings do not.
function highlighted(text, opinions, offset = 0) {
  const letters = Array.from(text);
  const tones = letters.map(() => "");
  const marks = letters.map(() => new Set());
  const paint = (span, opinion, mark) => {
    if (!span) return;
    for (let i = Math.max(0, span.start - offset); i < Math.min(letters.length, span.end - offset); i++) {
      if (mark !== "m4" || !tones[i]) tones[i] = opinion.polarity;
      marks[i].add(mark);
    }
  };
  for (const o of opinions) if (!o.aspect && !o.expression) paint(o.sentence, o, "m8");
  for (const o of opinions) paint(o.expression, o, "m2");
  for (const o of opinions) paint(o.aspect, o, "m1");
  for (const o of opinions) o.explanation?.words.forEach((word) => paint(word, o, "m4"));
  const styles = tones.map((tone, i) => [tone, ...marks[i]].join(" "));
  const pieces = document.createDocumentFragment();
  for (let start = 0, end = 1; end <= letters.length; end++) {
    if (styles[end] === styles[start]) continue;
    const piece = letters.slice(start, end).join("");
    pieces.append(styles[start] ? element("mark", { className: styles[start] }, piece) : piece);
    start = end;
  }
  return pieces;
}

async function upload(file) {
  if (file.size > facts.fileBytes) {
    throw new Refused(413, `This file is over the limit of ${facts.fileBytes / 1e6} MB. Zip it, or split it into several.`);
  }
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Refused(400, "This cannot be read. If it is a folder, drop the files that are in it.");
  });
  const query = new URLSearchParams({ name: file.name.slice(-200) });
  return call(`uploads?${query}`, { method: "POST", body: file, patient: true });
}
