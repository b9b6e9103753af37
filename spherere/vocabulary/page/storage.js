// Decisions in the browser's storage: an entry for each term, so that two tabs do not overwrite each other.
// Entries hold names and ids, as rows are numbered differently when the job runs again.

const PREFIX = `spherere:${DATA.identity}:`;
const unsaved = new Set();
let downloaded = true;

function save(terms) {
  for (const term of terms) unsaved.add(term);
  downloaded = false;
  try {
    for (const term of unsaved) {
      const entry = decisionsOf(term).map(({ link, accepted }) => [
        link.role, link.relation, link.turned, isTerm(link.other), idOf(link.other) || labelOf(link.other), accepted,
      ]);
      if (entry.length) localStorage.setItem(PREFIX + labelOf(term), JSON.stringify(entry));
      else localStorage.removeItem(PREFIX + labelOf(term));
      unsaved.delete(term);
    }
    $("unsaved").hidden = true;
  } catch (error) {
    warnOfStorage(error);
  }
}

function warnOfStorage(error) {
  const cause = error.name === "QuotaExceededError" ? "is full" : "is unavailable";
  $("unsaved").textContent = `This browser's storage ${cause}, so new decisions will not survive a reload. `
    + "Download review.csv before you leave, and load it to go on.";
  $("unsaved").hidden = false;
}

function restoreEntry(key) {
  const term = key?.startsWith(PREFIX) ? TERM_NAMED.get(key.slice(PREFIX.length)) : undefined;
  if (term === undefined) return false;
  try {
    const entry = JSON.parse(localStorage.getItem(key)) ?? [];
    setDecisions(term, entry.flatMap(([role, relation, turned, isNew, name, accepted]) => {
      const other = (isNew ? TERM_NAMED : CONCEPT_WITH_ID).get(name);
      return other === undefined ? [] : [{ link: asSuggested(term, { role, relation, turned, other }), accepted }];
    }));
  } catch {
    say(`The saved decisions on ${quoted(term)} are damaged, and were left out.`, true);
  }
  return true;
}

function restore() {
  try {
    Object.keys(localStorage).forEach(restoreEntry);
    localStorage.setItem("spherere", "can be written");
    localStorage.removeItem("spherere");
  } catch (error) {
    warnOfStorage(error);
  }
}

addEventListener("storage", (event) => {
  if (event.key === null) save([...decisions.keys()]); // another page has cleared the storage
  if (!restoreEntry(event.key)) return;
  arrange();
  drawAll();
});
addEventListener("beforeunload", (event) => {
  if (unsaved.size && !downloaded) event.preventDefault();
});
