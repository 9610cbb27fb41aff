// The list of events, and the causes of one.

/** @param {Item[]} items @param {boolean} namesPolicy @param {(item: Item) => void} choose */
function eventList(items, namesPolicy, choose) {
  const rows = items.map((item) => {
    const { run, event } = item;
    const name = run.lanes[event.lane].name + (namesPolicy ? ` · ${run.policy}` : "");
    const what = make("span", `tone ${event.tone}`, event.kind === "action" ? event.why : event.what);
    return button("event", () => choose(item), make("span", "time", event.time), make("span", "text", name), what);
  });
  const [list, search] = [make("div", "events", ...rows), make("input", "")];
  Object.assign(search, { type: "search", placeholder: "Filter", ariaLabel: "Filter the events" });
  search.addEventListener("input", () => {
    for (const own of rows) own.hidden = !own.textContent?.toLowerCase().includes(search.value.toLowerCase());
  });
  const bar = make("div", "bar", make("h2", "", counted(items.length, "event")), items.length > 0 && search);
  return {
    element: make("section", "card", bar, list),
    /** @param {Item | undefined} item */
    mark(item) {
      rows.forEach((own, at) => own.classList.toggle("chosen", items[at].event === item?.event));
      reveal(list, list.querySelector(".chosen"));
    },
  };
}

/** Scrolls a box, and not the page, to something in it. @param {Element} box @param {Element | null} inner */
function reveal(box, inner) {
  if (!inner) return;
  const [outer, own] = [box.getBoundingClientRect(), inner.getBoundingClientRect()];
  if (own.top < outer.top || own.bottom > outer.bottom) box.scrollTop += own.top - outer.top - outer.height / 2;
}

/** An event's clauses and values beside its monitor's source, or only the source. @param {Lane} lane @param {Happening} [event] */
function causes(lane, event) {
  const clauses = event?.clauses?.map(([depth, , verdict, text, detail]) => {
    const words = make("div", "", make("code", "", text), detail && make("div", "values", detail));
    words.style.paddingLeft = `${depth}em`;
    const classes = `clause is-${verdict === "-" ? "idle" : verdict}`;
    return make("div", classes, make("span", "verdict", verdict), words);
  });
  const lines = lane.source?.lines.map((text, at) => {
    const number = (lane.source?.first ?? 0) + at;
    return make("div", number === event?.line ? "cause" : "", make("span", "number", String(number)), make("span", "", text));
  });
  return [
    make("div", "bar", make("h2", "", lane.name), event && make("span", `tone ${event.tone}`, event.what)),
    event && make("p", "why", make("span", "time", event.time), " ", event.why),
    lane.doc && make("p", "faint", lane.doc),
    event?.triage.length && make("dl", "triage", ...event.triage.flatMap(([label, text]) => [make("dt", "faint", label), make("dd", "", text)])),
    lane.shadow && make("p", "faint", "It runs in shadow, so its actions are withheld."),
    lane.unseen && make("p", "tone blind", "It never had the data to judge."),
    clauses && make("div", "clauses", ...clauses),
    event?.kind === "alarm" && !clauses && make("p", "faint", "It reads more than an event carries; adpc why has every clause."),
    lane.source && make("div", "file faint", lane.source.file),
    lines ? make("div", "source", ...lines) : event && make("p", "faint", `Line ${event.line}. An artefact has no source.`),
  ].filter((part) => part instanceof Node);
}
