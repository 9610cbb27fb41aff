// What a monitor read around an event: a step line for each series, its bounds, and where it was unknown.

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function shape(tag, attributes, ...children) {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.append(...children);
  return element;
}

/** @param {Series} series @param {number | null | undefined} value */
function reading(series, value) {
  if (value == null) return "unknown";
  const digits = Number.isInteger(value) ? value : Number(value.toPrecision(6));
  return series.names.find(([own]) => own === value)?.[1] ?? `${digits} ${series.unit}`.trim();
}

/** About five round numbers in a range. @param {number} low @param {number} high */
function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 6 >= high - low) ?? 10);
  const all = Array.from({ length: 8 }, (_, at) => (Math.ceil(low / step) + at) * step);
  return all.filter((tick) => tick <= high).map((tick) => Number(tick.toPrecision(12)));
}

/** Leaves out a label that would cover an earlier one. @template T @param {T[]} all @param {(it: T) => number} place */
function apart(all, place) {
  return all.reduce((kept, it) => (kept.some((own) => Math.abs(place(own) - place(it)) < 11) ? kept : [...kept, it]), /** @type {T[]} */ ([]));
}

/** Places are percentages, so nothing is drawn again when the window changes. @param {Series} series @param {number} start @param {number} end */
function chart(series, start, end) {
  const bounds = series.bounds.flatMap(({ severity, value }) => (value === null ? [] : [{ severity, value }]));
  const known = [...series.values.filter((value) => value !== null), ...bounds.map(({ value }) => value)];
  const [least, greatest] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  const margin = greatest / 10 - least / 10 || Math.abs(least) / 10 || 1;
  const [low, high] = [least - margin, greatest + margin].map((it) => Math.max(Math.min(it, Number.MAX_VALUE), -Number.MAX_VALUE));
  const x = (/** @type {number} */ time) => (100 * (time - start)) / (end - start);
  const y = (/** @type {number} */ value) => 100 * ((high / 2 - value / 2) / (high / 2 - low / 2));

  let [line, gaps] = ["", series.times[0] > start ? `M0 0H${x(series.times[0])}V100H0Z` : ""];
  series.values.forEach((value, at) => {
    const [from, to] = [x(series.times[at]), x(series.times[at + 1] ?? end)];
    if (value === null) gaps += `M${from} 0H${to}V100H${from}Z`;
    else line += `${series.values[at - 1] == null ? `M${from} ` : "V"}${y(value)}H${to}`;
  });
  /** @param {number} value @param {string} classes */
  const level = (value, classes) => shape("line", { class: classes, x1: 0, x2: "100%", y1: `${y(value)}%`, y2: `${y(value)}%` });
  const levels = apart(series.names.length ? series.names.map(([value]) => value).filter((it) => it >= low && it <= high) : ticks(low, high), y);
  const atEvent = reading(series, series.values[series.times.findLastIndex((time) => time <= 0)]);
  const limits = bounds.map(({ severity, value }) => `${severity} at ${reading(series, value)}`);
  const picture = shape(
    "svg",
    { class: series.names.length ? "short" : "", role: "img", "aria-label": [`${series.label}: ${atEvent} at the event`, ...limits].join(", ") },
    ...levels.flatMap((value) => [level(value, "grid"), shape("text", { class: "left", x: -8, y: `${y(value)}%` }, reading({ ...series, unit: "" }, value))]),
    ...ticks(start, end).map((time) => shape("text", { class: "below", x: `${x(time)}%`, y: "100%", dy: 13 }, time ? `${time > 0 ? "+" : "−"}${Math.abs(time)} s` : "event")),
    ...bounds.map(({ severity, value }) => level(value, `bound ${severity}`)),
    ...apart(bounds, ({ value }) => y(value)).map(({ severity, value }) => shape("text", { class: `right ${severity}`, x: "100%", dx: 8, y: `${y(value)}%` }, `${severity} ${reading(series, value)}`)),
    shape("line", { class: "event", x1: `${x(0)}%`, x2: `${x(0)}%`, y1: 0, y2: "100%" }),
    shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, shape("path", { class: "gaps", d: gaps }), shape("path", { class: "line", d: line })),
  );
  const caption = make("figcaption", "", make("code", "", series.label), make("span", "faint", ` was ${atEvent}`), gaps && make("span", "blind tone", " · shaded where unknown"));
  return make("figure", "", caption, make("div", "chart", picture));
}

/** The plot of an entry, which is fetched when its row is unfolded. @param {View} view @param {number} entry */
function plotOf(view, entry) {
  if (view.plot?.entry !== entry) {
    /** @type {NonNullable<View["plot"]>} */
    const plot = (view.plot = { entry, result: null });
    const asked = /** @type {Promise<Plot>} */ (ask(`${pathOf(view.name)}/entries/${entry}/plot`, { patience: PATIENT }));
    void asked.catch(messageOf).then((result) => ((plot.result = result), paint(true)));
  }
  const { result } = view.plot;
  if (result === null) return make("p", "faint", "Reading the recording…");
  if (typeof result === "string") return make("p", "faint", `There is no plot: ${result}`);
  if (!result.series.length) return make("p", "faint", "This event has nothing to plot.");
  const times = result.series.flatMap((series) => series.times.slice(0, 1).concat(series.times.slice(-1)));
  const [start, last] = [Math.min(0, ...times), Math.max(0, ...times)];
  return make("div", "", ...result.series.map((series) => chart(series, start, last + ((last - start) / 50 || 1))));
}
