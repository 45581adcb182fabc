"use strict";

// The page's state is in the address, so that a link, a reload and Back all work:
// #text=prod+eks&rule=kubeconfig-provider&status=blocked&open=shop-prod
const byId = id => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const fields = ["text", "rule", "status", "change"];
const levels = {blocked: "fail", warned: "warn", waived: "waived"};

const changes = all("#changes li").map(row => ({row, ...row.dataset, words: row.textContent.toLowerCase()}));
const waivers = all("#waivers li").map(row => ({row, ...row.dataset, words: row.textContent.toLowerCase()}));
const workspaces = all(".workspace").map(row => {
  const findings = all("article", row).map(article => article.dataset);
  // The advice is left out, since it is the same for every finding of a rule.
  const words = [
    row.dataset.owners,
    ...findings.map(finding => finding.address),
    ...all("summary, .origin, .subject", row).map(part => part.textContent),
  ].join(" ").toLowerCase();
  return {row, ...row.dataset, findings, words, changes: changes.filter(change => change.name === row.dataset.name)};
});

// With a rule, a status is that of the rule, whatever else the workspace has.
function hasStatus(workspace, rule, status) {
  if (!rule || status === "unread") {
    return !status || workspace.status === status;
  }
  const found = workspace.findings.filter(finding => finding.rule === rule);
  if (status === "clean") {
    return workspace.status !== "unread" && found.length === 0;
  }
  return found.some(finding => !status || finding.level === levels[status]);
}

function applyFilter() {
  const [text, rule, status, change] = fields.map(id => byId(id).value);
  const wanted = text.toLowerCase().split(/\s+/);
  const hasWords = entry => wanted.every(word => entry.words.includes(word));
  const hasRule = entry => !rule || entry.rule === rule;
  const isChange = entry => hasRule(entry) && (!change || entry.change === change);

  for (const workspace of workspaces) {
    // A fixed rule is no longer among the workspace's findings.
    const fits = change
      ? workspace.changes.some(isChange) && hasStatus(workspace, status && rule, status)
      : hasStatus(workspace, rule, status);
    workspace.row.hidden = !fits || !hasWords(workspace);
  }
  const shown = new Set(workspaces.filter(({row}) => !row.hidden).map(({name}) => name));
  for (const entry of changes) {
    entry.row.hidden = !isChange(entry) || !(hasWords(entry) || shown.has(entry.name));
  }
  for (const waiver of waivers) {
    waiver.row.hidden = !hasRule(waiver) || !hasWords(waiver);
  }

  const terms = [text.trim(), rule, status, change].filter(Boolean);
  byId("shown").value = `${shown.size} of ${workspaces.length}`;
  byId("filtered-by").textContent = terms.length > 0 ? `, filtered by ${terms.join(", ")}` : "";
  byId("clear").hidden = terms.length === 0;
}

function showAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const id of fields) {
    byId(id).value = state.get(id) ?? "";
  }
  const opened = state.getAll("open");
  for (const {row, name} of workspaces) {
    row.open = opened.includes(name);
  }
  applyFilter();
}

function address() {
  const state = new URLSearchParams(fields.map(id => [id, byId(id).value]).filter(([, value]) => value));
  for (const {row, name} of workspaces) {
    if (row.open) {
      state.append("open", name);
    }
  }
  return `#${state}`;
}

// One search is one step in the history, however many keys it took.
let typing = false;

function record(isTyping) {
  if (typing && isTyping) {
    history.replaceState(null, "", address());
  } else {
    history.pushState(null, "", address());
  }
  typing = isTyping;
}

byId("filter").addEventListener("input", event => {
  applyFilter();
  record(event.target.id === "text");
});
byId("filter").addEventListener("submit", event => event.preventDefault());

for (const {row} of workspaces) {
  row.querySelector("summary").addEventListener("click", event => {
    event.preventDefault();
    row.open = !row.open;
    record(false);
  });
}

for (const link of all('a[href^="#"]')) {
  link.addEventListener("click", event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) {
      return;
    }
    event.preventDefault();
    history.pushState(null, "", link.getAttribute("href"));
    typing = false;
    showAddress();
    byId("workspaces").scrollIntoView();
  });
}

for (const button of all("nav button")) {
  button.addEventListener("click", () => byId(button.dataset.section).scrollIntoView());
}

addEventListener("popstate", () => {
  typing = false;
  showAddress();
});

// Older browsers print only what is open.
addEventListener("beforeprint", () => all("details").forEach(details => { details.open = true; }));
addEventListener("afterprint", () => {
  all("details").forEach(details => { details.open = false; });
  showAddress();
});

showAddress();
if (location.hash.length > 1) {
  (document.querySelector(".workspace[open]:not([hidden])") ?? byId("workspaces")).scrollIntoView();
}
