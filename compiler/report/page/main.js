// The page, and what is chosen on it.

/** @param {Run} run @param {boolean} isNamed */
function totals(run, isNamed) {
  return make(
    "div",
    "totals",
    isNamed && make("strong", "", run.policy),
    run.worst && make("span", `pill tone ${run.worst}`, `worst: ${run.worst}`),
    make("span", "pill", counted(run.alarms, "alarm")),
    make("span", "pill", counted(run.actions, "action")),
    make("span", "pill", counted(run.monitors, "monitor")),
    run.unseen > 0 && make("span", "pill tone blind", `${run.unseen} never had the data to judge`),
  );
}

/** @param {View} view */
function zoomBar(view) {
  const shown = make("span", "shown faint");
  view.painters.set(shown, () => {
    const { start, end, midnight } = view.recording;
    const [from, to] = [Math.max(view.start, start), Math.min(view.end, end)].map((time) => view.label(time));
    shown.textContent = `${from} to ${to}${midnight === null ? "" : " UTC"}`;
  });
  /** @type {[string, string, () => void][]} */
  const tools = [
    ["‹", "Earlier", () => view.pan(-0.5)],
    ["›", "Later", () => view.pan(0.5)],
    ["−", "Zoom out", () => view.zoom(2)],
    ["+", "Zoom in", () => view.zoom(0.5)],
    ["All", "Show all", () => view.reset()],
  ];
  const buttons = tools.map(([text, title, press]) => Object.assign(button("tool", press, text), { title, ariaLabel: title }));
  return make("div", "bar", make("h2", "", "Timeline"), shown, make("div", "tools", ...buttons));
}

/** Half the length of time that shows an event's samples. @param {Item} item @param {number} otherwise */
function reachAround({ run, event }, otherwise) {
  const all = (run.lanes[event.lane].plots ?? []).flatMap((plot) => plot.series.map((at) => run.series[at]));
  const points = all.find((series) => !series.words)?.points ?? [];
  const at = pointAt(points, event.at);
  let first = at;
  while (first > 0 && at - first < 80 && points[first - 1].length === 2) first -= 1;
  return (first >= 0 && event.at - points[first][0]) || otherwise;
}

/** @param {Recording} recording @param {HTMLElement} main @param {string[]} notes */
function showRecording(recording, main, notes) {
  const { runs } = recording;
  const [view, isMany] = [new View(recording), runs.length > 1];
  const items = runs.flatMap((run) => run.events.map((event) => ({ run, event }))).sort((a, b) => a.event.at - b.event.at);
  const [plots, detail] = [make("section", "card plots"), make("section", "card detail")];

  /** @param {string} name @param {Item} [item] */
  const choose = (name, item) => {
    const own = runs.flatMap((run) => run.lanes.filter((lane) => lane.name === name).map((lane) => ({ run, lane })));
    const parts = own.flatMap(({ run, lane }) => [
      make("div", "bar", make("h2", "", name), isMany && make("span", "faint", run.policy)),
      ...(lane.plots?.map((plot) => plotRows(view, run, plot, lane)) ?? [make("p", "faint", "Its plots are left out for room.")]),
    ]);
    plots.replaceChildren(...parts, timeAxis(view));
    detail.replaceChildren(...(item ? causes(item.run.lanes[item.event.lane], item.event) : own.flatMap(({ lane }) => causes(lane))));
    for (const group of lanes.querySelectorAll("div")) group.classList.toggle("chosen", group.dataset.monitor === name);
    for (const box of main.querySelectorAll(".lanes, .source")) reveal(box, box.querySelector(".chosen, .cause"));
    list.mark(item);
    view.chosen = item?.event.at ?? null;
    view.repaint();
  };
  const nameOf = (/** @type {Item} */ { run, event }) => run.lanes[event.lane].name;
  const lanes = timeline(view, choose, (item) => choose(nameOf(item), item));
  const list = eventList(items, isMany, (item) => {
    const reach = reachAround(item, (recording.end - recording.start) / 20);
    view.show(item.event.at - reach, item.event.at + reach);
    choose(nameOf(item), item);
  });

  const scores = runs.flatMap((run) => run.scores.map((plot) => plotRows(view, run, plot)));
  const all = [...notes, ...recording.notes, ...runs.flatMap((run) => run.notes.map((it) => (isMany ? `${run.policy}: ${it}` : it)))];
  const hint = "Drag across a chart to zoom, and double-click to see all. Choose an event in the list to go to it.";
  const first = runs.flatMap((run) => run.lanes)[0];
  const charts = [
    make("section", "card", zoomBar(view), lanes, legend(recording), make("div", "notes faint", ...all.map((note) => make("p", "", note)))),
    scores.length > 0 && make("section", "card scores", make("div", "bar", make("h2", "", "Scores")), ...scores, timeAxis(view)),
    first && plots,
    make("p", "notes faint", hint),
  ];
  main.replaceChildren(
    make("div", "about", make("p", "faint", `${recording.name}: ${recording.about}`), ...runs.map((run) => totals(run, isMany))),
    make("div", "columns", make("div", "stack", ...charts), make("div", "stack", list.element, first && detail)),
  );
  const weight = (/** @type {Item} */ { event }) => (event.rises ? SEVERITIES.indexOf(event.tone) + 1 : 0);
  const worst = items.filter(weight).sort((a, b) => weight(b) - weight(a))[0];
  if (first) choose(worst ? nameOf(worst) : first.name, worst);
  view.repaint();
  return view;
}

function showPage() {
  /** @type {Page} */
  const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const main = make("main", "");
  const options = page.recordings.map(({ name, runs, labels }) => {
    const missed = labels.filter((label) => label.caught === false).length;
    const alarms = runs.reduce((sum, run) => sum + run.alarms, 0);
    return make("option", "", `${name} (${counted(alarms, "alarm")}${missed ? `, ${missed} missed` : ""})`);
  });
  const chooser = Object.assign(make("select", "", ...options), { ariaLabel: "Recording" });
  const texts = page.texts.map(({ title, text }) => make("section", "card", make("div", "bar", make("h2", "", title)), make("pre", "", text)));
  document.title = page.title;
  const header = make("header", "", make("span", "brand", "ADP"), make("h1", "", page.title), options.length > 1 && chooser);
  document.body.append(header, main, make("footer", "stack", ...texts));

  const show = () => (options.length ? showRecording(page.recordings[chooser.selectedIndex], main, page.notes) : null);
  let view = show();
  chooser.addEventListener("change", () => (view = show()));
  new ResizeObserver(() => view?.repaint()).observe(main);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view?.repaint());
}

showPage();
