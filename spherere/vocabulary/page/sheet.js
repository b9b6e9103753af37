// review.csv, written and read again.

// As `guarded` in storage/pairs/spreadsheet.py: a formula, a number or a date, a truth value, or the guard itself.
const AT_RISK = /^(?:[=+\-@\t\r'#.0-9]|(?:true|false)\n?$)/iu;
const guarded = (cell) => (AT_RISK.test(cell) ? `'${cell}` : cell);
const unguarded = (cell) => (cell.startsWith("'") && AT_RISK.test(cell.slice(1)) ? cell.slice(1) : cell);

function csvCell(value) {
  const cell = typeof value === "number" ? String(value) : guarded(value ?? "");
  return /[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

function sheetRow(term, { link, accepted }) {
  const [subject, object] = link.turned ? [link.other, term] : [term, link.other];
  const cells = {
    "new term": labelOf(term),
    subject: labelOf(subject),
    relation: link.relation,
    object: labelOf(object),
    confidence: link.confidence,
    "supported by": supportersOf(link).join("; "),
    decision: accepted ? "accept" : "reject",
    path: [...pathAbove(link.other), labelOf(link.other)].join(DATA.separator),
    definition: definitionOf(term),
    "subject id": idOf(subject),
    "object id": idOf(object),
  };
  return DATA.header.map((name) => cells[name]);
}

function download() {
  const rows = TERMS.flatMap((term) => decisionsOf(term).map((made) => sheetRow(term, made)));
  if (!rows.length) return say("Nothing has been decided yet, so there is nothing to download.", true);
  const lines = [DATA.header, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  element("a", { href, download: "review.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  downloaded = true;
  say(`Downloaded ${counted(rows.length, "decision")} on ${counted(decisions.size, "term")}.`);
}

// A spreadsheet may have saved the file again, with semicolons or tabs.
function parseCsv(content) {
  const delimiter = content.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`, "gy");
  const rows = [[]];
  for (const [, inQuotes, bare, end] of content.matchAll(cell)) {
    rows.at(-1).push(unguarded(inQuotes?.replaceAll('""', '"') ?? bare));
    if (end !== delimiter) rows.push([]);
  }
  return rows;
}

// The link that a row names, if this page has both its ends.
function linkInRow(term, cell) {
  const isThe = (side) => cell(side) === labelOf(term) && !cell(`${side} id`);
  if (!isThe("subject") && !isThe("object")) return undefined;
  const [turned, relation] = [!isThe("subject"), cell("relation")];
  const side = turned ? "subject" : "object";
  const other = cell(`${side} id`) ? CONCEPT_WITH_ID.get(cell(`${side} id`)) : TERM_NAMED.get(cell(side));
  // A sheet without ids names a known concept by its label alone.
  const isOther = (node) => node === other || (other === undefined && !cell(`${side} id`) && labelOf(node) === cell(side));
  const suggested = suggestedFor(term).find((link) =>
    link.relation === relation && link.turned === turned && isOther(link.other));
  if (suggested || other === undefined) return suggested;
  let role = relation === WORDING.get("label").relation ? "label" : "link";
  if (relation === WORDING.get("parent").relation) role = turned === WORDING.get("parent").turned ? "parent" : "child";
  return asSuggested(term, { role, other, relation, turned });
}

// Each term's decisions in the file, and how many decided rows this page cannot take; null for another kind of file.
function readSheet(content) {
  const [header, ...rows] = parseCsv(content);
  const columns = new Map(header.map((name, at) => [name.trim().toLowerCase(), at]));
  if (!["new term", "subject", "relation", "object", "decision"].every((name) => columns.has(name))) return null;
  const lists = new Map();
  let skipped = 0;
  for (const row of rows) {
    const cell = (name) => row[columns.get(name)] ?? "";
    const decision = cell("decision").trim().toLowerCase();
    if (!decision && !cell("right parent")) continue;
    const term = TERM_NAMED.get(cell("new term"));
    const fits = term !== undefined && ["accept", "reject"].includes(decision) && !cell("right parent");
    const link = fits && linkInRow(term, cell);
    if (!link) {
      skipped++;
      continue;
    }
    const others = (lists.get(term) ?? []).filter((made) => !sameLink(made.link, link));
    lists.set(term, [...others, { link, accepted: decision === "accept" }]);
  }
  return { lists, skipped };
}

async function load(file) {
  let sheet = null;
  try {
    sheet = readSheet(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()));
  } catch {
    // Not text, or not UTF-8, which the next message covers.
  }
  if (!sheet) return say(`${file.name} is not a review saved as CSV in UTF-8. Nothing has changed.`, true);
  if (sheet.lists.size) record([...sheet.lists]);
  drawAll(true);
  const skipped = ` Left out ${counted(sheet.skipped, "row")}, with a term or a concept that this page lacks, `
    + "or with more than accept or reject.";
  say(`Loaded the decisions on ${counted(sheet.lists.size, "term")}.${sheet.skipped ? skipped : ""}`, sheet.skipped > 0);
}
