// A lane for each monitor, and one for the labels.

/** @typedef {{ run: Run, event: Happening }} Item */

/** @param {View} view @param {(name: string) => void} chooseMonitor @param {(item: Item) => void} chooseEvent */
function timeline(view, chooseMonitor, chooseEvent) {
  const { runs, labels } = view.recording;
  const lanes = make("div", "lanes");
  const names = new Set(runs.flatMap((run) => run.lanes.map((lane) => lane.name)));
  for (const name of names) {
    const group = make("div", "group");
    group.dataset.monitor = name;
    for (const run of runs) {
      const at = run.lanes.findIndex((lane) => lane.name === name);
      const lane = run.lanes[at];
      const events = run.events.filter((event) => event.lane === at);
      const chart = new Chart(view, "lane", `${name}: ${counted(lane?.alarms ?? 0, "alarm")}`, (own) => paintLane(own, lane, events));
      chart.onClick = (time) => {
        const event = eventNear(chart, events, time);
        if (event) chooseEvent({ run, event });
        else chooseMonitor(name);
      };
      const tone = lane?.worst ?? (!lane || lane.unseen ? "blind" : "nominal");
      const policy = runs.length > 1 && make("span", "policy", run.policy);
      const head = button("name", () => chooseMonitor(name), make("span", `dot ${tone}`), make("span", "text", name), policy);
      head.title = runs.length > 1 ? `${name} in ${run.policy}` : name;
      group.append(row(head, chart));
    }
    lanes.append(group);
  }
  return make("div", "timeline", timeAxis(view), labels.length > 0 && labelLane(view), lanes);
}

/** @param {Recording["labels"][number]} label */
function labelText({ caught, text }) {
  return [caught === null ? "" : caught ? "caught" : "missed", text].filter(Boolean).join(": ");
}

/** @param {View} view */
function labelLane(view) {
  const chart = new Chart(view, "lane labels", "labels", paintLabels);
  chart.onHover = (time) => {
    const x = chart.x(time ?? -Infinity);
    const under = view.recording.labels.filter(({ start, end }) => chart.x(start) - 3 <= x && x <= chart.x(end) + 3);
    chart.element.title = under.map(labelText).join("\n");
  };
  return row(make("span", "name faint", "labels"), chart);
}

/** The alarm that a click means: one close by, or the one that stands then. @param {Chart} chart @param {Happening[]} events @param {number} time */
function eventNear(chart, events, time) {
  const distance = (/** @type {Happening} */ event) => Math.abs(chart.x(event.at) - chart.x(time));
  const close = events.filter((event) => distance(event) <= 5);
  close.sort((a, b) => Number(b.rises) - Number(a.rises) || distance(a) - distance(b));
  const standing = events.findLast((event) => event.kind === "alarm" && event.at <= time);
  return close[0] ?? (standing?.tone === "nominal" ? undefined : standing);
}

/** @param {Chart} chart @param {Lane | undefined} lane @param {Happening[]} events */
function paintLane(chart, lane, events) {
  const { pen, height, view } = chart;
  const [whole, top, bottom] = [[view.recording.start, view.recording.end], 6, height - 4];
  chart.grid();
  if (!lane) return chart.caption(whole, "not among this policy's lanes", height / 2, colour("faint"));
  chart.box(whole, top, bottom, colour("nominal"), 0.16);
  const paper = colour("card");
  for (const stretch of [...lane.blind, ...lane.silenced]) chart.box(stretch, top, bottom, paper);
  lane.states.forEach((stretches, severity) => {
    const fill = colour(SEVERITIES[severity]);
    for (const stretch of stretches) chart.box(stretch, top, bottom, fill, stretch[2] ? 0.55 : 1, 3);
  });
  chart.hatch(lane.silenced, top, bottom, colour("faint"));
  chart.hatch(lane.blind, top, bottom, colour("blind"));
  Object.assign(pen, { fillStyle: colour("ink"), strokeStyle: colour("ink"), lineWidth: 1 });
  for (const { at, kind } of events.filter((event) => event.kind === "action" || event.kind === "withheld")) {
    const x = chart.x(at);
    const arrow = new Path2D(`M${x - 4.5} 1h9l-4.5 7z`);
    if (kind === "action") pen.fill(arrow);
    else pen.stroke(arrow);
  }
}

/** @param {Chart} chart */
function paintLabels(chart) {
  chart.grid();
  for (const label of chart.view.recording.labels) {
    const { start, end, caught } = label;
    chart.box([start, end], 4, chart.height - 3, colour(caught === false ? "critical" : "accent"), 0.35, 3);
    chart.caption([start, end], labelText(label), chart.height / 2 + 1);
  }
}

/** What the colours mean, of those that the recording has. @param {Recording} recording */
function legend({ runs, labels }) {
  const lanes = runs.flatMap((run) => run.lanes);
  const has = (/** @type {string} */ kind) => runs.some((run) => run.events.some((event) => event.kind === kind));
  const keys = [
    "nominal",
    ...SEVERITIES.filter((_, at) => lanes.some((lane) => lane.states[at].length)),
    lanes.some((lane) => lane.blind.length) && "blind",
    lanes.some((lane) => lane.silenced.length) && "silenced",
    labels.some((label) => label.caught) && "caught",
    labels.some((label) => label.caught === false) && "missed",
  ];
  const marks = [has("action") && "▼ action", has("withheld") && "▽ withheld"];
  return make(
    "div",
    "legend",
    ...keys.map((key) => key && make("span", "", make("span", `swatch ${key}`), key)),
    ...marks.map((mark) => mark && make("span", "", mark)),
  );
}
