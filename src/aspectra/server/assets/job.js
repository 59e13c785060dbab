// A job from start to saved files. Its id is in the page's address, so a reload picks it up again.
"use strict";
const POLL_MILLISECONDS = 400;
let job = null;
let starting = false;

const isRunning = () => job !== null && job.state !== "done";
const hasUnsaved = () => review?.changes.length > 0 && browserMemory.get("saved") !== `${job.id} ${review.revision}`;

// Nothing of an earlier job may stay on the page.
function setJob(next) {
  if (next || browserMemory.get("job") === job?.id) browserMemory.set("job", next?.id ?? null);
  [job, review] = [next, null];
  history.replaceState(null, "", job ? `#job=${job.id}` : location.pathname);
  byId("results").hidden = true;
  byId("notes").replaceChildren();
  byId("find").value = "";
  tell("state", "");
  tell("saved", "");
  showProgress();
}

function showProgress() {
  const focused = [byId("start"), byId("cancel")].includes(document.activeElement);
  byId("progress").hidden = byId("cancel").hidden = !isRunning();
  byId("start").hidden = isRunning();
  if (focused) byId(isRunning() ? "cancel" : "start").focus({ preventScroll: true });
  if (!job?.step) return;
  if (job.total) Object.assign(byId("progress"), { max: job.total, value: job.done });
  else byId("progress").removeAttribute("value");
  const count = job.total ? `: ${number(job.done)} of ${number(job.total)}` : "";
  tell("state", isRunning() ? `${job.step}${count}.` : "Done.");
  byId("notes").replaceChildren(...job.notes.map((note) => element("li", {}, note)));
}

function showKept() {
  const kept = `The service keeps these results while this page is open and for ${Math.round(job.kept_seconds / 60)} minutes after, unless it is stopped.`;
  byId("kept").textContent = hasUnsaved() ? `${kept} Your corrections are not saved to a file yet.` : kept;
}

function jobFailed(error) {
  if (error.status !== 401) setJob(null);
  tell("state", error.status === 404 ? "Those results have expired, or were deleted. Analyse the file again." : error.message, true);
}

async function follow() {
  const mine = job;
  while (job === mine) {
    try {
      const status = await call(`files/${mine.id}`, { patient: false });
      if (job !== mine) return;
      if (status.error) throw new Refused(422, status.error);
      Object.assign(job, status);
      if (job.state === "done") await openReview();
      if (job !== mine) return;
      showProgress();
      if (job.state === "done") {
        if (document.activeElement.matches("textarea, dialog *")) return;
        byId("results-title").focus({ preventScroll: true });
        return byId("state").scrollIntoView();
      }
    } catch (error) {
      if (job !== mine) return;
      if (![0, 502, 503, 504].includes(error.status)) return jobFailed(error);
      tell("state", "The connection is lost. The job goes on, and this page keeps trying.");
    }
    await pause(POLL_MILLISECONDS);
  }
}

// Resolves to false if the user would rather keep the job.
async function leaveJob() {
  if (isRunning() && !(await ask("Stop the analysis that is running?", "", "Stop it"))) return false;
  const advice = "They are lost, unless you first save the report, the table or the codebook.";
  if (hasUnsaved() && !(await ask("Discard your corrections?", advice, "Discard them"))) return false;
  deleteJob();
  return true;
}

function deleteJob() {
  if (job) call(`files/${job.id}`, { method: "DELETE", patient: true }).catch(() => {}); // or else it expires
  setJob(null);
}

async function startJob() {
  const files = await chosenFiles();
  const json = {
    files, ...(await chosenCategories()),
    explain: byId("explain").checked, compare_files: files.length > 1 && byId("compare").checked,
  };
  if (!(await leaveJob())) return;
  setJob(await call("jobs", { method: "POST", json }));
  for (const card of cards) card.used = true;
  rememberFiles();
  follow();
}

// A file is fetched when it is asked for, so it always has the latest corrections.
async function fetchPart(part) {
  const current = job;
  tell("saved", "Preparing the file.");
  const content = await call(`files/${job.id}/${part}`);
  if (job !== current) throw new Error("");
  tell("saved", "");
  return content;
}

function addressOf(content) {
  const address = URL.createObjectURL(content);
  setTimeout(() => URL.revokeObjectURL(address), 3_600_000);
  return address;
}

async function save(part, ending) {
  const [version, stem] = [`${job.id} ${review.revision}`, job.files[0].replace(/\.[^.]*$/, "")];
  const download = `${stem}-${ending}`;
  element("a", { href: addressOf(await fetchPart(part)), download }).click();
  browserMemory.set("saved", version);
  tell("saved", `Saved ${download} to your downloads.`);
  showKept();
}

async function openReport() {
  const tab = window.open(); // a browser allows this only during the click
  if (!tab) throw new Error("The browser did not open a new tab. Save the report instead.");
  try {
    tab.location = addressOf(await fetchPart("report"));
  } catch (error) {
    tab.close();
    throw error;
  }
}

async function reuseCodebook() {
  await useCodebook(new File([await fetchPart("codebook")], "Your codebook.toml"));
  tell("saved", "The codebook is chosen under Categories. Drop the next file, or analyse this one again.");
}

const SAVING = {
  open: openReport,
  report: () => save("report", "report.html"),
  table: () => save(`table?format=${byId("format").value}`, `opinions.${byId("format").value}`),
  codebook: () => save("codebook", "codebook.toml"),
  reuse: reuseCodebook,
  discard: async () => {
    if (!(await leaveJob())) return;
    for (const card of cards) card.remove();
    byId("file").focus();
  },
};
for (const [id, action] of Object.entries(SAVING)) {
  byId(id).addEventListener("click", () => action().catch((error) => (error.status === 404 ? jobFailed(error) : tell("saved", error.message, true))));
}

byId("many").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (starting || isRunning()) return;
  starting = true;
  await startJob().catch((error) => {
    tell("state", error.message, true);
    error.card?.status.scrollIntoView({ block: "nearest" });
  });
  starting = false;
});
byId("cancel").addEventListener("click", () => {
  deleteJob();
  tell("state", "Cancelled.");
});
byId("access").addEventListener("submit", (event) => {
  event.preventDefault();
  for (const card of cards) card.retry?.();
  if (job && !review) pickUp(job.id);
});
byId("key").addEventListener("input", () => tabMemory.set("key", byId("key").value));
window.addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
window.addEventListener("hashchange", () => jobInAddress() && pickUp(jobInAddress()));
// Asking after the job and its files counts as using them.
setInterval(() => {
  if (review) call(`files/${job.id}`).catch((error) => error.status === 404 && jobFailed(error));
  for (const { id } of cards) if (id) call(`uploads/${id}`).catch(() => {});
}, 60_000);

const jobInAddress = () => /^#job=([\w-]+)$/.exec(location.hash)?.[1];

function pickUp(id) {
  setJob({ id });
  follow();
}

byId("key").value = tabMemory.get("key") ?? "";
recallFiles();
recallCategories();
if (jobInAddress()) pickUp(jobInAddress());
else offerLastJob();

// A new tab may be for new work, so it offers the last job and does not take it over.
async function offerLastJob() {
  const id = browserMemory.get("job");
  const last = id && (await call(`files/${id}`).catch(() => null));
  if (!last || last.error || job) return;
  const resume = () => { tell("dropped", ""); pickUp(id); };
  byId("dropped").replaceChildren(`You were working on ${last.files.join(", ")}. `, button("Carry on with it", resume));
}
