// A canvas with time along it, which the pointer can zoom.

class Chart {
  /**
   * @param {View} view
   * @param {string} classes
   * @param {string} name What a screen reader calls it.
   * @param {(chart: Chart) => void} paint
   */
  constructor(view, classes, name, paint) {
    this.view = view;
    this.canvas = make("canvas", "");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", name);
    this.element = make("div", `chart ${classes}`, this.canvas);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.width = 0;
    this.height = 0;
    /** @type {(time: number) => void} */
    this.onClick = () => {};
    /** @type {(time: number | null) => void} */
    this.onHover = () => {};
    view.painters.set(this.element, () => {
      const ratio = devicePixelRatio;
      [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
      [this.canvas.width, this.canvas.height] = [this.width * ratio, this.height * ratio];
      this.pen.scale(ratio, ratio);
      this.pen.font = `11px ${colour("sans")}`;
      this.pen.textBaseline = "middle";
      paint(this);
      if (view.chosen !== null && classes !== "axis") this.cursor(view.chosen);
    });
    this.listen();
  }

  /** @param {number} time */
  x(time) {
    const { start, end } = this.view;
    return Math.min(Math.max(((time - start) / (end - start)) * this.width, -10), this.width + 10);
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const { start, end } = this.view;
    return start + ((event.clientX - this.element.getBoundingClientRect().left) / this.width) * (end - start);
  }

  /**
   * Fills a stretch, at least `least` pixels wide so that an instant shows.
   * @param {number[]} stretch @param {number} top @param {number} bottom @param {string} fill
   */
  box([start, end], top, bottom, fill, alpha = 1, least = 0) {
    if (end < this.view.start || start > this.view.end) return;
    const [left, right] = [this.x(start), this.x(end)];
    const width = Math.max(right - left, least);
    Object.assign(this.pen, { fillStyle: fill, globalAlpha: alpha });
    this.pen.fillRect((left + right - width) / 2, top, width, bottom - top);
    this.pen.globalAlpha = 1;
  }

  /** Stripes, which never look like good news. @param {number[][]} stretches @param {number} top @param {number} bottom @param {string} fill */
  hatch(stretches, top, bottom, fill, alpha = 1) {
    if (!stretches.length) return;
    const { pen } = this;
    pen.save();
    pen.beginPath();
    for (const [start, end] of stretches) pen.rect(this.x(start), top, Math.max(this.x(end) - this.x(start), 1.5), bottom - top);
    pen.clip();
    Object.assign(pen, { fillStyle: fill, strokeStyle: fill, lineWidth: 1.2, globalAlpha: alpha * 0.25 });
    pen.fillRect(0, top, this.width, bottom - top);
    pen.beginPath();
    for (let x = top - bottom; x < this.width; x += 6) {
      pen.moveTo(x, bottom);
      pen.lineTo(x + bottom - top, top);
    }
    pen.globalAlpha = alpha;
    pen.stroke();
    pen.restore();
  }

  /** Writes in a stretch, if there is room. @param {number[]} stretch @param {string} text @param {number} y */
  caption([start, end], text, y, fill = colour("ink")) {
    const [left, right] = [Math.max(this.x(start), 0), Math.min(this.x(end), this.width)];
    if (right - left < 16 || this.pen.measureText(text).width + 10 > right - left) return;
    this.pen.fillStyle = fill;
    this.pen.fillText(text, left + 5, y);
  }

  /** Dashes, so that it is not taken for a spike. @param {number} time */
  cursor(time) {
    const ink = colour("ink");
    for (let top = 0; top < this.height; top += 6.5) this.box([time, time], top, top + 3, ink, 0.7, 1);
  }

  grid() {
    const line = colour("grid");
    for (const time of this.view.ticks(this.width).times) this.box([time, time], 0, this.height, line, 1, 1);
  }

  listen() {
    const { element, view } = this;
    const range = make("div", "range");
    /** @type {PointerEvent | null} */
    let down = null;
    const release = () => {
      down = null;
      range.remove();
    };
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      down = event;
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", (event) => {
      this.onHover(this.timeAt(event));
      if (!down) return;
      const left = Math.min(down.clientX, event.clientX) - element.getBoundingClientRect().left;
      Object.assign(range.style, { left: `${left}px`, width: `${Math.abs(event.clientX - down.clientX)}px` });
      element.append(range);
    });
    element.addEventListener("pointerup", (event) => {
      if (!down) return;
      const [from, to, isDrag] = [this.timeAt(down), this.timeAt(event), Math.abs(event.clientX - down.clientX) > 4];
      release();
      if (isDrag) view.show(Math.min(from, to), Math.max(from, to));
      else this.onClick(to);
    });
    element.addEventListener("pointercancel", release);
    element.addEventListener("pointerleave", () => this.onHover(null));
    element.addEventListener("dblclick", () => view.reset());
    // A plain wheel is left to scroll the page.
    const wheel = (/** @type {WheelEvent} */ event) => {
      if (event.ctrlKey || event.metaKey) view.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.timeAt(event));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan(event.deltaX / this.width);
      else return;
      event.preventDefault();
    };
    element.addEventListener("wheel", wheel, { passive: false });
  }
}

/** A chart beside its name. All rows have the same columns, so that times line up. @param {Node | string} head @param {Chart} chart */
function row(head, chart, classes = "") {
  return make("div", `row ${classes}`, make("div", "head", head), chart.element);
}

/** @param {View} view */
function timeAxis(view) {
  const chart = new Chart(view, "axis", "time", ({ pen, width }) => {
    const { step, times } = view.ticks(width);
    Object.assign(pen, { fillStyle: colour("faint"), textAlign: "center" });
    for (const time of times) {
      const text = view.label(time, step, true);
      const half = pen.measureText(text).width / 2;
      pen.fillText(text, Math.min(Math.max(chart.x(time), half), width - half), 11);
    }
  });
  return row("", chart);
}
