// One spacecraft's page, but for its alarms and actions.

const KINDS = [["", "All"], ["event", "Events"], ["past", "Past"], ["action", "Actions"], ["command", "Commands"], ["note", "Notes"]];

/** @param {string} name @returns {View} */
function newView(name) {
  return { name, status: null, entries: [], differences: [], fault: "", journalFault: "", kind: "", filter: "", lengths: new Map(), open: "", plot: null };
}

/** @param {string} key @param {Child[]} title @param {Child} about @param {Child} [tool] */
function fact(key, title, about, tool) {
  return keyed(key, make("li", "fact", make("div", "what", make("span", "chips", ...title), make("span", "faint", about)), tool));
}

/** Loss of signal is this one line, however many monitors it blinds. @param {Status} status */
function signalLine(status) {
  const contact = contactChip(status, status.sources[0]?.state);
  const folded = status.blind_count - status.blind.length;
  const blind = folded > 0 && ` ${number(folded)} of ${counted(status.monitors, "monitor")} cannot tell.`;
  return contact && keyed("signal", make("p", `notice ${contact[0]}`, make("b", "tone", `${contact[1]}.`), blind));
}

/** @param {View} view @param {Status} status */
function blindCard(view, { blind, blind_count, contact }) {
  const rows = rowsOf(view, "blind", blind, 6, (it) => fact(it.monitor, [make("b", "text", it.monitor), !it.has_seen && chip(["blind", "has never seen"])], it.why));
  const rest = blind_count > blind.length && contact === "yes" && make("p", "faint", `And ${number(blind_count - blind.length)} more.`);
  return (blind.length > 0 || rest) && card("Blind", [chip(["blind", counted(contact === "yes" ? blind_count : blind.length, "monitor")])], rows, rest);
}

/** @param {View} view @param {Status} status */
function problemsCard(view, { problems }) {
  const sorted = problems.toSorted((a, b) => Number(b.is_serious) - Number(a.is_serious));
  const rows = rowsOf(view, "problems", sorted, 6, ({ topic, text, count, wall, is_serious }) => {
    const title = [chip([is_serious ? "fault" : "attention", topic]), make("span", "time", count > 1 && `${number(count)} times, last at `, moment(wall))];
    return fact(topic, title, text);
  });
  return problems.length > 0 && card("Problems", [], rows);
}

/** @param {View} view @param {Status} status */
function monitorsCard(view, status) {
  const { name } = view;
  /** @param {string} monitor @param {string} word */
  const title = (monitor, word) => [make("b", "text", monitor), chip(["plain", word])];
  return card(
    "Monitors",
    [make("span", "faint", number(status.monitors))],
    rowsOf(view, "shelves", status.shelves, 6, ({ monitor, by, reason, until }) =>
      fact(monitor, title(monitor, "shelved"), `By ${by} until ${moment(until)} UTC: ${reason}`, atOnce("Unshelve", name, { command: "unshelve", monitor })),
    ),
    rowsOf(view, "disabled", status.disabled, 6, (monitor) => fact(monitor, title(monitor, "disabled"), "It neither detects nor acts.", monitorButton("Enable", name, monitor))),
    rowsOf(view, "inhibited", status.inhibited, 6, (monitor) => fact(monitor, title(monitor, "inhibited"), "Its root cause silences it.")),
    make("div", "tools", monitorButton("Shelve", name), monitorButton("Reset", name), monitorButton("Disable", name)),
  );
}

/** @param {View} view @param {Status} status */
function serviceCard({ name }, { sources, policy, previous }) {
  const tones = { starting: "plain", catching_up: "blind", up: "plain", down: "fault", standby: "plain" };
  const back = previous && confirmed("Roll back", name, `to ${previous}`, [make("p", "faint", "The policy before the last deployment runs again.")], { command: "rollback", hash: previous });
  const rows = sources.map((it, at) => {
    const title = [make("b", "", at ? "Dumps" : "Source"), chip([tones[it.state], it.state.replace("_", " ")])];
    return fact(`source ${at}`, title, it.url + (it.detail && `: ${it.detail}`));
  });
  return card("Service", [], make("ul", "", ...rows, fact("policy", [make("b", "", "Policy")], make("code", "", policy), back)));
}

/** @param {View} view @param {Status} status */
function candidateCard(view, { candidate, differences }) {
  if (!candidate) return null;
  const about = make("p", "faint", "It runs in shadow and takes no action. ", differences ? `${counted(differences, "event")} differed so far.` : "No event has differed so far.");
  const body = () => [about.cloneNode(true)];
  const more = differences > view.differences.length && moreButton(view, "differences", view.differences.length, "Show older ones");
  return card(
    "Candidate",
    [make("code", "faint", candidate)],
    about,
    make("ul", "", ...view.differences.map((entry) => fact(String(entry.id), [], entry.text))),
    more,
    make("div", "tools", confirmed("Discard", view.name, candidate, body(), { command: "discard", hash: candidate }), confirmed("Promote", view.name, candidate, [make("p", "faint", "It replaces the policy that runs, and its actions are then sent.")], { command: "promote", hash: candidate })),
  );
}

/** @param {View} view */
function journalCard(view) {
  const tabs = KINDS.map(([kind, label]) => set(button(label, "tab", () => ((view.kind = kind), refresh(true))), { "aria-pressed": view.kind === kind }));
  const rows = view.entries.map(({ id, wall, kind, text, detail }) => {
    const tone = kind === "event" ? (detail?.to ?? (detail?.kind === "blind" ? "blind" : "plain")) : kind === "past" ? "attention" : "plain";
    const cells = [make("span", "time", moment(wall)), make("span", `kind tone ${tone}`, kind), make("span", "said", text)];
    const hasPlot = (kind === "event" || kind === "past") && detail?.kind === "alarm";
    if (hasPlot) return foldingRow(view, `entry ${id}`, "entry", cells, [], () => [plotOf(view, id)]);
    return keyed(`entry ${id}`, make("li", "entry", make("div", "line", ...cells)));
  });
  const more = rows.length >= lengthOf(view, "journal", 12) && moreButton(view, "journal", rows.length, "Show older ones");
  const fault = view.journalFault && make("p", "fault tone", `This is not up to date: ${view.journalFault}`);
  return card("Journal", [make("div", "tabs", ...tabs)], fault, make("ul", "", ...rows), !rows.length && !fault && make("p", "empty faint", "There are no such entries."), more);
}

/** @param {View} view */
function spacecraftPage(view) {
  const { name, status, fault } = view;
  const title = make("div", "title", make("h1", "text", name), status?.time && make("span", "time", `telemetry at ${status.time}`));
  const silent = fault && !isLost() && make("p", "notice fault", make("b", "tone", "Its state is not known: "), fault, status && ". What follows is old.");
  if (!status) return [title, silent || make("p", "faint", "Asking…")];
  const wide = make("div", "stack", actionsCard(view, status), alarmsCard(view, status), journalCard(view));
  const side = [problemsCard, blindCard, candidateCard, monitorsCard, serviceCard].map((draw) => draw(view, status));
  return [title, silent, signalLine(status), keyed(name, make("div", `columns${fault ? " old" : ""}`, wide, make("div", "stack", ...side)))];
}
