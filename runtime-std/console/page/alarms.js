// A spacecraft's alarms and open actions.

const ROWS = 50;
/** @type {[name: string, heading: string, belongs: (alarm: Alarm) => boolean][]} */
const GROUPS = [
  ["active", "Active now", (alarm) => !alarm.shelved && !alarm.past && alarm.state !== "nominal"],
  ["over", "Over, and not acknowledged", (alarm) => !alarm.shelved && !alarm.past && alarm.state === "nominal"],
  ["past", "Past: found in stored or late data, and not the state now", (alarm) => !alarm.shelved && alarm.past],
  ["shelved", "Shelved", (alarm) => alarm.shelved],
];

/** @param {View} view @param {string} list @param {number} shown @param {string} label */
function moreButton(view, list, shown, label) {
  const press = () => (view.lengths.set(list, shown + 100), paint(true), refresh(true));
  return button("more", "more", press, label);
}

/** The first rows of a list, and a way to more. @template T @param {View} view @param {string} list @param {T[]} all @param {number} usual @param {(it: T) => Node} row */
function rowsOf(view, list, all, usual, row) {
  const shown = all.slice(0, lengthOf(view, list, usual));
  const more = all.length > shown.length && moreButton(view, list, shown.length, `Show more: ${number(all.length - shown.length)} are not shown`);
  return keyed(list, make("div", "", make("ul", "", ...shown.map(row)), more));
}

/**
 * A row that unfolds to the plot of an entry.
 * @param {View} view @param {string} key @param {string} classes @param {Child[]} summary @param {Child[]} beside @param {() => Child[]} detail
 */
function foldingRow(view, key, classes, summary, beside, detail) {
  const isOpen = view.open === key;
  const toggle = () => (Object.assign(view, { open: view.open === key ? "" : key, plot: null }), paint(true));
  const head = make("div", "head", set(button("summary", "summary", toggle, ...summary), { "aria-expanded": isOpen }), ...beside);
  return keyed(key, make("li", `${classes}${isOpen ? " open" : ""}`, head, isOpen && make("div", "detail", ...detail())));
}

/** @param {Alarm} alarm @returns {Seen} */
function asSeen({ monitor, past, entry }) {
  return { monitor, past, entry };
}

/** @param {View} view @param {Alarm} alarm */
function alarmRow(view, alarm) {
  const { monitor, past, acknowledged_by: by } = alarm;
  const stands = !past && alarm.state !== "nominal";
  const severity = stands ? alarm.state : alarm.worst;
  const marks = [
    alarm.shadow && chip(["plain", "in shadow: takes no action"]),
    alarm.blind && !past && chip(["blind", "blind now"]),
    stands && alarm.worst !== alarm.state && chip([alarm.worst, `was ${alarm.worst}`]),
    stands && alarm.latches && chip(["plain", "latches"]),
  ];
  const summary = [
    make("span", "badge", past ? `past ${severity}` : stands ? severity : `was ${severity}`),
    make("span", "what", make("span", "chips", make("b", "text", monitor), ...marks, make("span", "time", alarm.time)), make("span", "why", alarm.why)),
  ];
  // An alarm that has grown worse gets a new button, which a click on its way does not count for.
  const acknowledge = by === null ? keyed(`acknowledge ${alarm.entry}`, atOnce("Acknowledge", view.name, { command: "acknowledge", ...asSeen(alarm) })) : make("span", "seen faint text", `✓ ${by}`);
  const detail = () => [
    alarm.doc && make("p", "doc", alarm.doc),
    alarm.triage.length > 0 && make("dl", "triage", ...alarm.triage.flatMap(([label, text]) => [make("dt", "faint", label), make("dd", "", text)])),
    plotOf(view, alarm.entry),
    make(
      "div",
      "tools",
      alarm.shelved ? atOnce("Unshelve", view.name, { command: "unshelve", monitor }) : monitorButton("Shelve", view.name, monitor),
      !past && monitorButton("Reset", view.name, monitor),
      !past && monitorButton("Disable", view.name, monitor),
    ),
  ];
  const classes = `alarm ${severity} ${stands && !alarm.shelved ? "stands" : "gone"}${by === null ? " new" : ""}`;
  return foldingRow(view, `${past ? "past" : "live"} ${monitor}`, classes, summary, [acknowledge], detail);
}

/** What an empty list of active alarms means. @param {View} view @param {Status} status */
function quietLine(view, status) {
  const unseeing = status.blind_count + status.disabled.length;
  if (isLost() || view.fault) return make("p", "empty blind tone", "Whether there are alarms now is not known.");
  if (contactChip(status, status.sources[0]?.state)) return make("p", "empty blind tone", "Without live telemetry, no alarm can be seen.");
  if (unseeing) return make("p", "empty blind tone", `No active alarm is known, but ${counted(unseeing, "monitor")} of ${number(status.monitors)} cannot tell.`);
  return make("p", "empty faint", status.alarms.some((alarm) => alarm.shelved) ? "No active alarms, but for what is shelved." : "No active alarms.");
}

/** @param {View} view @param {Status} status */
function alarmsCard(view, status) {
  const filter = keyed("filter", set(make("input", ""), { type: "search", placeholder: "Filter  ( / )", "aria-label": "Filter the alarms" }));
  handlers.set(filter, (input) => ((view.filter = /** @type {HTMLInputElement} */ (input).value), paint(true)));
  const wanted = view.filter.trim().toLowerCase();
  const matching = status.alarms.filter((alarm) => !wanted || `${alarm.monitor} ${alarm.state} ${alarm.why}`.toLowerCase().includes(wanted));
  const rank = (/** @type {Alarm} */ alarm) => SEVERITIES.indexOf(alarm.past || alarm.state === "nominal" ? alarm.worst : alarm.state);
  const groups = GROUPS.map(([name, heading, belongs]) => {
    const alarms = matching.filter(belongs).sort((a, b) => rank(a) - rank(b));
    if (!alarms.length) return name === "active" && !status.alarms.some(belongs) && quietLine(view, status);
    const fresh = alarms.filter((alarm) => alarm.acknowledged_by === null);
    const names = make("p", "faint", fresh.slice(0, 12).map((alarm) => alarm.monitor).join(", "), fresh.length > 12 && ", …");
    const all = fresh.length > 1 && confirmed("Acknowledge", view.name, counted(fresh.length, "alarm"), [names], { command: "acknowledge_many", alarms: fresh.map(asSeen) });
    if (all) all.textContent = `Acknowledge all ${number(fresh.length)}…`;
    const bar = make("div", "bar", make("h3", "", heading), make("span", "faint", number(alarms.length)), all);
    return keyed(name, make("div", "group", bar, rowsOf(view, name, alarms, name === "active" ? ROWS : 10, (alarm) => alarmRow(view, alarm))));
  });
  const hidden = status.alarms.length - matching.length;
  return card("Alarms", [hidden > 0 && chip(["attention", `the filter hides ${number(hidden)}`]), filter], ...groups);
}

/** @param {View} view @param {Action} action */
function actionRow(view, action) {
  const isHeld = action.state === "held";
  const asked = `Asked by ${action.monitor} at ${action.time}${action.attempts ? `, ${counted(action.attempts, "attempt")}` : ""}`;
  const body = () => [make("p", "", `${asked}.`), action.why && make("p", "", `It is ${action.state}: ${action.why}.`)];
  const title = make("span", "chips", make("code", "text", action.command), action.irreversible && chip(["fault", "irreversible"]), action.why);
  const warning = action.irreversible && make("p", "fault tone", "It cannot be undone.");
  const summary = [
    make("span", "badge", action.state),
    make("span", "what", title, make("span", "faint", asked)),
  ];
  const tools = [
    action.state !== "sending" && confirmed("Reject", view.name, action.command, body(), { command: "reject", action: action.id }),
    isHeld && confirmed("Approve", view.name, action.command, [...body(), warning], { command: "approve", action: action.id }, action.irreversible),
  ];
  return foldingRow(view, `action ${action.id}`, `alarm ${isHeld ? "attention stands new" : "plain gone"}`, summary, tools, () => [plotOf(view, action.id)]);
}

/** @param {View} view @param {Status} status */
function actionsCard(view, status) {
  const actions = status.actions.toSorted((a, b) => Number(b.state === "held") - Number(a.state === "held"));
  return actions.length > 0 && card("Actions", [make("span", "faint", `${number(actions.length)} open`)], rowsOf(view, "actions", actions, 5, (action) => actionRow(view, action)));
}
