// Signals over time, in their bands.

const LINES = ["line", "line2", "line3", "line4"];

/** @typedef {(value: number) => number} Scale */

/** @param {View} view @param {Run} run @param {Plot} plot @param {Lane} [lane] */
function plotRows(view, run, plot, lane) {
  const all = plot.series.map((at) => run.series[at]);
  const block = plot.block === null ? null : run.series[plot.block];
  const blocks = block && strip(view, block, "block");
  if (all[0].words) return make("div", "plot", strip(view, all[0], plot.names[0]), blocks);

  const [reading, ruler] = [make("span", "reading"), make("div", "ruler")];
  const chart = new Chart(view, "signal", plot.names.join(", "), () => {
    const [low, high] = extent(view, all, plot, block);
    /** @type {Scale} */
    const y = (value) => Math.min(Math.max(chart.height * ((high / 2 - value / 2) / (high / 2 - low / 2)), -2), chart.height + 2);
    const ticks = multiples(low, high, roundStep(high / 6 - low / 6)).filter((it) => y(it) > 4 && y(it) < chart.height - 4);
    chart.grid();
    ticks.forEach((tick) => chart.box(view.whole, y(tick), y(tick) + 1, colour("grid")));
    ruler.replaceChildren(...ticks.map((tick) => placed(figure(tick, 12), y(tick))));
    for (const { start, end } of view.recording.labels) chart.box([start, end], 0, chart.height, colour("accent"), 0.1, 1);
    const labels = paintBands(chart, plot, block, y);
    chart.hatch(lane?.blind ?? [], 0, chart.height, colour("blind"), 0.3);
    lane?.states.forEach((stretches, severity) => {
      const fill = colour(SEVERITIES[severity]);
      for (const stretch of stretches) chart.box(stretch, chart.height - 3, chart.height, fill, stretch[2] ? 0.55 : 1, 3);
    });
    all.forEach((series, at) => paintSeries(chart, series, y, colour(LINES[at])));
    paintLabelsOfEdges(chart, labels);
  });
  chart.onHover = (time) => {
    reading.textContent = time === null ? "" : `${view.label(time)}: ${all.map((series) => readingAt(series, time)).join(", ")}`;
  };
  const names = plot.names.map((name, at) => make("span", "key", make("span", `stroke ${LINES[at]}`), name));
  const title = make("div", "title", ...names, make("span", "faint", all[0].unit), reading);
  return make("div", "plot", title, row(ruler, chart), blocks);
}

/** @param {string} text @param {number} top */
function placed(text, top) {
  const label = make("span", "", text);
  label.style.top = `${top}px`;
  return label;
}

/** @param {Series} series @param {number} time */
function readingAt(series, time) {
  const [, last, end = -Infinity, least, greatest, count = 1] = series.points[pointAt(series.points, time)] ?? [0, null];
  if (time > end) return valueText(series, last);
  return `${valueText(series, least)} to ${valueText(series, greatest)} in ${counted(count, "point")}`;
}

/** The points that bear on the view. @param {View} view @param {Series} series */
function visible(view, { points }) {
  return points.slice(Math.max(pointAt(points, view.start), 0), pointAt(points, view.end) + 2);
}

/** When a series has each value. It is `undefined` where it changes too often to show. @param {View} view @param {Series} series */
function spells(view, series) {
  /** @type {{ stretch: Stretch, value: number | null | undefined }[]} */
  const all = [];
  visible(view, series).forEach(([start, value, end], at, points) => {
    if (end !== undefined) all.push({ stretch: [start, end], value: undefined });
    all.push({ stretch: [end ?? start, points[at + 1]?.[0] ?? view.recording.end], value });
  });
  return all;
}

/** The values to show: all those in view, and the limits that are not far from them. @param {View} view @param {Series[]} all @param {Plot} plot @param {Series | null} block */
function extent(view, all, plot, block) {
  let [low, high] = [Infinity, -Infinity];
  const widen = (/** @type {number | null | undefined} */ value) => {
    if (value != null && !isInfinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  };
  for (const [, last, , least, greatest] of all.flatMap((series) => visible(view, series))) [last, least, greatest].forEach(widen);
  const blocks = new Set([0, ...(block ? spells(view, block).map((spell) => spell.value) : [])]);
  const bands = plot.bands.filter((band) => blocks.has(band.block));
  const edges = [...bands.flatMap((band) => [band.low, band.high]), ...plot.marks.map((mark) => mark.value)];
  const [middle, reach] = [low / 2 + high / 2, high > low ? 8 * (high - low) : Infinity];
  edges.filter((edge) => !(Math.abs(edge - middle) > reach)).forEach(widen);
  if (low > high) return [0, 1];
  const margin = high - low > Math.abs(high) * 1e-12 + 1e-300 ? high / 8 - low / 8 : Math.abs(high) / 10 || 1;
  return [Math.max(low - margin, -Number.MAX_VALUE), Math.min(high + margin, Number.MAX_VALUE)];
}

/** @typedef {{ stretch: number[], text: string, y: number, fill: string }} EdgeLabel */

/** Shades where an alarm lies, for as long as its block applies. @param {Chart} chart @param {Plot} plot @param {Series | null} block @param {Scale} y */
function paintBands(chart, plot, block, y) {
  const { view, height } = chart;
  const during = block ? spells(view, block) : [];
  /** @type {EdgeLabel[]} */
  const labels = [];
  /** @param {number[]} stretch @param {number} value @param {string} text @param {string} fill */
  const edge = (stretch, value, text, fill) => {
    chart.box(stretch, y(value) - 0.5, y(value) + 0.5, fill);
    if (y(value) > 0 && y(value) < height) labels.push({ stretch, text, y: y(value), fill });
  };
  for (const { block: own, severity, inside, low, high, label } of plot.bands) {
    const fill = colour(severity);
    const regions = inside ? [[y(high), y(low)]] : [[0, y(high)], [y(low), height]];
    for (const stretch of own === 0 ? [view.whole] : during.filter((it) => it.value === own).map((it) => it.stretch)) {
      for (const [top, bottom] of regions.filter(([top, bottom]) => top < bottom)) chart.box(stretch, top, bottom, fill, 0.11);
      for (const value of [high, low]) edge(stretch, value, `${severity} ${label}`, fill);
    }
  }
  for (const { value, label, severity } of plot.marks) edge(view.whole, value, label, colour(severity ?? "critical"));
  return labels;
}

/** Each text once, and none over another. @param {Chart} chart @param {EdgeLabel[]} labels */
function paintLabelsOfEdges(chart, labels) {
  const { pen } = chart;
  /** @type {{ text: string, left: number, right: number, y: number }[]} */
  const done = [];
  Object.assign(pen, { strokeStyle: colour("card"), lineWidth: 3, lineJoin: "round" });
  for (const { stretch, text, y: edge, fill } of labels) {
    const right = Math.min(chart.x(stretch[1]), chart.width) - 5;
    const [left, y] = [right - pen.measureText(text).width, edge < 15 ? edge + 8 : edge - 7];
    const clashes = done.some((it) => it.text === text || (Math.abs(it.y - y) < 12 && it.left < right && left < it.right));
    if (left < Math.max(chart.x(stretch[0]), 0) || clashes) continue;
    done.push({ text, left, right, y });
    pen.fillStyle = fill;
    pen.strokeText(text, left, y);
    pen.fillText(text, left, y);
  }
}

/** Steps, since a signal holds its value between samples. @param {Chart} chart @param {Series} series @param {Scale} scale @param {string} fill */
function paintSeries(chart, series, scale, fill) {
  const { pen, view } = chart;
  const [points, line] = [visible(view, series), new Path2D()];
  const y = (/** @type {number} */ value) => Math.min(Math.max(scale(value), 1), chart.height - 1);
  Object.assign(pen, { fillStyle: fill, strokeStyle: fill, lineWidth: 1.4, lineJoin: "round" });
  let isJoined = false;
  points.forEach(([start, last, end, least, greatest], at) => {
    if (end !== undefined) {
      // A wide block is paler, as it is not known where in it the extremes lie.
      const alpha = chart.x(end) - chart.x(start) > 4 ? 0.35 : 1;
      if (least != null && greatest != null) chart.box([start, end], y(greatest) - 0.7, y(least) + 0.7, fill, alpha, 1.5);
      if (isJoined && least != null && greatest != null) line.lineTo(chart.x(start), y(least / 2 + greatest / 2));
      isJoined = false;
    }
    if (last !== null) {
      const x = chart.x(end ?? start);
      if (isJoined) line.lineTo(x, y(last));
      else line.moveTo(x, y(last));
      line.lineTo(chart.x(points[at + 1]?.[0] ?? view.recording.end), y(last));
      if (end === undefined && (!isJoined || points.length < chart.width / 16)) pen.fillRect(x - 1.5, y(last) - 1.5, 3, 3);
    }
    isJoined = last !== null;
  });
  pen.stroke(line);
}

/** A mode, a truth or a block, as named stretches. @param {View} view @param {Series} series @param {string} name */
function strip(view, series, name) {
  const chart = new Chart(view, "lane", name, () => {
    const [all, bottom, ink] = [spells(view, series), chart.height - 3, colour("ink")];
    const fills = ["faint", "line", "line2", "line3", "line4"].map(colour);
    chart.grid();
    for (const { stretch, value } of all.filter((spell) => spell.value !== null)) {
      const at = series.words?.findIndex(([own]) => own === value) ?? 0;
      chart.box(stretch, 3, bottom, at < 0 ? ink : fills[at % fills.length], at < 0 ? 0.45 : 0.22, 1.5);
      chart.caption(stretch, value === undefined ? "changing" : valueText(series, value), chart.height / 2, ink);
    }
    chart.hatch(all.filter((spell) => spell.value === null).map((spell) => spell.stretch), 3, bottom, colour("blind"));
  });
  chart.onHover = (time) => (chart.element.title = time === null ? "" : readingAt(series, time));
  const head = make("span", "name", make("span", "text", name));
  head.title = name;
  return row(head, chart);
}
