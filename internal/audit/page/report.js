"use strict";

// The page's state is in the address, so that a link, a reload and Back all work:
// #text=prod+eks&team=shop&rule=kubeconfig-provider&status=blocked&open=shop-prod
const byId = id => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const formFields = ["text", "team", "rule", "status", "change"];
// Only links set the others.
const fields = [...formFields, "gap", "way", "waiver"];
const levels = {blocked: "fail", warned: "warn", waived: "waived"};

let filter = {};
let workspaces, changes, waivers, overrides;

function filterIn(address) {
  const state = new URLSearchParams(address.slice(1));
  return Object.fromEntries(fields.filter(field => state.get(field)).map(field => [field, state.get(field)]));
}

// Reading the page

async function unpack(lists) {
  const bytes = Uint8Array.from(atob(lists.dataset.packed), character => character.charCodeAt(0));
  lists.innerHTML = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  delete lists.dataset.packed;
}

function readRow(row) {
  const lines = value => value?.split("\n") ?? [];
  const {names, teams} = row.dataset;
  return {row, ...row.dataset, names: lines(names), teams: lines(teams), words: row.textContent.toLowerCase()};
}

function readWorkspace(row) {
  const findings = all("article", row).map(article => ({...article.dataset}));
  // The advice is left out, since it is the same for every finding of a rule.
  const words = [
    row.dataset.owners,
    ...findings.map(finding => finding.address),
    ...all("summary, .origin, .subject", row).map(part => part.textContent),
  ].join(" ").toLowerCase();
  return {row, ...row.dataset, findings, words, changes: [], waivers: []};
}

function readPage() {
  workspaces = all(".workspace").map(readWorkspace);
  changes = all("#changes li").map(readRow);
  waivers = all("#waivers li").map(readRow);
  overrides = all("#overrides li").map(readRow);
  const named = new Map(workspaces.map(workspace => [workspace.name, workspace]));
  for (const change of changes) {
    change.workspace = named.get(change.name);
    change.workspace?.changes.push(change);
  }
  for (const waiver of waivers) {
    waiver.names.forEach(name => named.get(name)?.waivers.push(waiver));
  }
}

// What a filter matches

const hasWords = (entry, {text}) => !text || text.toLowerCase().split(/\s+/).every(word => entry.words.includes(word));
const is = (wanted, value) => !wanted || wanted === value;
const isMove = change => ["blocked", "unblocked", "unread"].includes(change);

// With a rule, a status is that of the rule, whatever else the workspace has.
function hasStatus(workspace, rule, status) {
  if (!rule || status === "unread") {
    return is(status, workspace.status);
  }
  const found = workspace.findings.filter(finding => finding.rule === rule);
  if (status === "clean") {
    return workspace.status !== "unread" && found.length === 0;
  }
  return found.some(finding => is(levels[status], finding.level));
}

function hasChange(workspace, {change, rule}) {
  if (!change || isMove(change)) {
    return is(change, workspace.move);
  }
  return workspace.changes.some(entry => entry.change === change && is(rule, entry.rule));
}

function matches(workspace, by) {
  // A fixed rule is no longer among the workspace's findings.
  const needsFinding = !by.change || isMove(by.change) || by.status;
  return is(by.team, workspace.team) &&
    hasStatus(workspace, needsFinding && by.rule, by.status) &&
    hasChange(workspace, by) &&
    (!by.gap || workspace.gaps.split(" ").includes(by.gap)) &&
    is(by.way, workspace.way) &&
    (!by.waiver || workspace.waivers.some(waiver => waiver.status === by.waiver)) &&
    hasWords(workspace, by);
}

const asksForWorkspaces = by => by.status || by.change || by.gap || by.way;

// A workspace that is gone has rows of changes, and none of its own.
function matchesChange(entry, by) {
  if (!is(by.rule, entry.rule) || !(isMove(by.change) || is(by.change, entry.change))) {
    return false;
  }
  const {text, rule, ...others} = by;
  if (entry.workspace) {
    return matches(entry.workspace, others) && (hasWords(entry.workspace, by) || hasWords(entry, by));
  }
  const needsWorkspace = by.status || by.gap || by.way || by.waiver || isMove(by.change);
  return !needsWorkspace && is(by.team, entry.team) && hasWords(entry, by);
}

// A waiver or an override belongs with the workspaces that it lets through. One that lets nothing through goes by its own text.
function matchesPermit(entry, by, shownNames) {
  const isItsKind = is(by.waiver, entry.status) && (!entry.rule || is(by.rule, entry.rule));
  const isItsTeam = !by.team || entry.teams.includes(by.team);
  const standsAlone = !asksForWorkspaces(by) && (entry.rule || !by.rule) && isItsTeam && hasWords(entry, by);
  return isItsKind && (standsAlone || entry.names.some(name => shownNames.has(name)));
}

function countOf(by) {
  const gone = by.change === "removed" ? changes.filter(entry => matchesChange(entry, by)) : [];
  return workspaces.filter(workspace => matches(workspace, by)).length + new Set(gone.map(({name}) => name)).size;
}

// Showing the filter

// A section with no row left is hidden. Of a long one, only the first rows are shown until the reader asks.
function showRows(id, rows, isWanted, most = Infinity) {
  const section = byId(id);
  if (!section) {
    return;
  }
  const wanted = rows.filter(isWanted);
  const shown = new Set(section.dataset.whole ? wanted : wanted.slice(0, most));
  rows.forEach(entry => { entry.row.hidden = !shown.has(entry); });
  section.hidden = wanted.length === 0;
  all(`nav [data-section="${id}"]`).forEach(button => { button.disabled = section.hidden; });
  for (const button of all(".more", section)) {
    button.hidden = shown.size === wanted.length;
    button.textContent = `Show ${wanted.length - shown.size} more`;
  }
}

function showCounts(shown) {
  const byTeam = Map.groupBy(shown, workspace => workspace.team);
  for (const link of all("a.count")) {
    const own = filterIn(link.hash);
    const by = {...filter, ...own};
    // A table divides up what is shown. A tile or a chip says what choosing it would show.
    const among = own.team ? byTeam.get(own.team) ?? [] : shown;
    const count = link.closest("table") ? among.filter(workspace => matches(workspace, by)).length : countOf(by);
    link.querySelector("b").textContent = count;
    link.classList.toggle("zero", count === 0);
    link.ariaCurrent = Object.keys(own).every(field => own[field] === filter[field]) ? "true" : null;
  }
}

// The earlier totals are known for the whole and for each team, and for no other filter.
function showEarlierTotals() {
  const row = all("#teams tbody tr").find(({dataset}) => dataset.team === filter.team);
  const isKnown = Object.keys(filter).every(field => field === "status" || (field === "team" && row));
  document.body.classList.toggle("no-earlier", !isKnown);
  all(".tiles .was span").forEach((number, i) => {
    number.dataset.whole ??= number.textContent;
    number.textContent = row?.dataset.before.split(" ")[i] ?? number.dataset.whole;
  });
}

function showSummary(count) {
  const label = field => byId(field)?.selectedOptions?.[0]?.textContent ?? `${field} ${filter[field]}`;
  const terms = Object.keys(filter).map(field => field === "text" ? filter.text.trim() : label(field));
  for (const line of all(".filtered")) {
    line.querySelector("output").value = `${count} of ${workspaces.length}`;
    line.querySelector("span").textContent = terms.length > 0 ? `, filtered by ${terms.join(", ")}` : "";
    line.querySelector("a").hidden = terms.length === 0;
    line.hidden = terms.length === 0 && line.closest("#workspaces") !== null;
  }
  const isGone = filter.rule && countOf({rule: filter.rule}) === 0;
  byId("nothing").hidden = count > 0;
  byId("nothing").textContent = isGone ? `None is left: no workspace has ${filter.rule}.` : "No workspace matches the filter.";
}

function showFilter() {
  const shown = workspaces.filter(workspace => matches(workspace, filter));
  const names = new Set(shown.map(({name}) => name));
  const teams = new Set(shown.map(({team}) => team));
  const rules = new Set(shown.flatMap(({findings}) => findings.map(({rule}) => rule)));
  const isPermitted = entry => matchesPermit(entry, filter, names);
  for (const {row, name} of workspaces) {
    row.hidden = !names.has(name);
  }
  showRows("teams", all("#teams tbody tr").map(readRow), ({team}) => teams.has(team), 10);
  showRows("ending", all("#ending li").map(readRow), isPermitted, 5);
  if (byId("totals")) {
    showRows("rules", all("#totals tbody tr").map(readRow), ({rule}) => rules.has(rule) && is(filter.rule, rule));
  }
  showRows("changes", changes, entry => matchesChange(entry, filter));
  showRows("waivers", waivers, isPermitted);
  showRows("overrides", overrides, isPermitted);
  showWaiverCounts();
  showCounts(shown);
  showEarlierTotals();
  showSummary(shown.length);
}

function showWaiverCounts() {
  for (const link of all("#waiver-counts a")) {
    const by = {...filter, ...filterIn(link.hash)};
    const names = new Set(workspaces.filter(workspace => matches(workspace, by)).map(({name}) => name));
    link.querySelector("b").textContent = waivers.filter(entry => matchesPermit(entry, by, names)).length;
    link.ariaCurrent = by.waiver === filter.waiver ? "true" : null;
  }
}

// The address

function showAddress() {
  filter = filterIn(location.hash);
  for (const field of formFields) {
    const control = byId(field);
    const value = filter[field] ?? "";
    // An old link may name a rule that is fixed by now, or a team that is gone.
    if (control.options && ![...control.options].some(option => option.value === value)) {
      control.add(new Option(value, value));
    }
    control.value = value;
  }
  const opened = new URLSearchParams(location.hash.slice(1)).getAll("open");
  for (const {row, name} of workspaces) {
    row.open = opened.includes(name);
  }
  showFilter();
}

function address() {
  const state = new URLSearchParams(filter);
  workspaces.filter(({row}) => row.open).forEach(({name}) => state.append("open", name));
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

// The keyboard goes where the eye does.
function jumpTo(target) {
  target.scrollIntoView();
  target.querySelector("h2, summary, input").focus({preventScroll: true});
}

// A link narrows the filter that is there, and one that is in force lifts its own part. An empty one clears it.
function follow(link) {
  const own = filterIn(link.hash);
  const isLifted = link.ariaCurrent === "true";
  const next = {...filter, ...own};
  if (isLifted) {
    Object.keys(own).forEach(field => delete next[field]);
  }
  history.pushState(null, "", `#${new URLSearchParams(link.hash ? next : {})}`);
  typing = false;
  showAddress();
  // A team's own totals are at the top.
  const isTeam = own.team && !own.status;
  if (!link.hash || isTeam) {
    jumpTo(byId("filter"));
  } else if (!isLifted) {
    const section = byId(own.waiver ? "waivers" : own.change === "removed" ? "changes" : "workspaces");
    jumpTo(section.hidden ? byId("workspaces") : section);
  }
}

function onClick(event) {
  const link = event.target.closest('a[href^="#"]');
  const summary = event.target.closest(".workspace > summary");
  const button = event.target.closest("button");
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    follow(link);
  } else if (summary) {
    event.preventDefault();
    summary.parentElement.open = !summary.parentElement.open;
    record(false);
  } else if (button?.dataset.section) {
    jumpTo(byId(button.dataset.section));
  } else if (button?.matches(".more")) {
    button.parentElement.dataset.whole = "true";
    showFilter();
    jumpTo(button.parentElement);
  }
}

function onInput({target}) {
  filter[target.id] = target.value;
  if (!target.value.trim()) {
    delete filter[target.id];
  }
  showFilter();
  record(target.id === "text");
}

function start() {
  readPage();
  addEventListener("click", onClick);
  byId("filter").addEventListener("input", onInput);
  byId("filter").addEventListener("submit", event => event.preventDefault());
  addEventListener("popstate", () => {
    typing = false;
    showAddress();
  });
  // Older browsers print only what is open.
  addEventListener("beforeprint", () => workspaces.forEach(({row}) => { row.open = !row.hidden; }));
  addEventListener("afterprint", showAddress);

  showAddress();
  const opened = document.querySelector(".workspace[open]:not([hidden])");
  if (opened) {
    jumpTo(opened);
  }
}

if (byId("lists").dataset.packed) {
  unpack(byId("lists")).then(start);
} else {
  start();
}
