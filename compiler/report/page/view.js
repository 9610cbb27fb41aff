// The stretch of time that every chart of a recording shows.

const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

class View {
  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    const margin = (recording.end - recording.start) / 200 || 1;
    this.whole = [recording.start - margin, recording.end + margin];
    this.start = this.whole[0];
    this.end = this.whole[1];
    /** The time of the chosen event. @type {number | null} */
    this.chosen = null;
    /** What is done after a change. @type {Map<Element, () => void>} */
    this.painters = new Map();
    this.isDue = false;
  }

  /** @param {number} start @param {number} end */
  show(start, end) {
    const [first, last] = this.whole;
    const least = Math.max(1e-8, Math.abs(start) * 1e-13);
    const length = Math.min(Math.max(end - start, least), last - first);
    this.start = Math.max(first, Math.min((start + end - length) / 2, last - length));
    this.end = this.start + length;
    this.repaint();
  }

  /** @param {number} factor */
  zoom(factor, about = (this.start + this.end) / 2) {
    this.show(about + (this.start - about) * factor, about + (this.end - about) * factor);
  }

  /** @param {number} share */
  pan(share) {
    const by = share * (this.end - this.start);
    this.show(this.start + by, this.end + by);
  }

  reset() {
    this.show(this.whole[0], this.whole[1]);
  }

  repaint() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      for (const [element, paint] of this.painters) {
        if (element.isConnected) paint();
        else this.painters.delete(element);
      }
    });
  }

  /** Round times that leave room for their labels. @param {number} width */
  ticks(width) {
    const isDate = this.recording.midnight !== null;
    const least = ((this.end - this.start) * (isDate ? 120 : 100)) / Math.max(width, 1);
    const onClock = CLOCK_STEPS.find((step) => step >= least) ?? 86400 * roundStep(least / 86400);
    const step = isDate && least > 1 ? onClock : roundStep(least);
    return { step, times: multiples(this.start, this.end, step) };
  }

  /** A time, to about `step`. A short date is only its day at midnight, and otherwise has none. @param {number} time */
  label(time, step = (this.end - this.start) / 1000, isShort = false) {
    const digits = Math.min(Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0), 9);
    const { midnight } = this.recording;
    if (midnight === null) return `${Number(time.toFixed(digits))} s`;
    const rounded = Number(time.toFixed(digits));
    const whole = Math.floor(rounded);
    const [day, hour] = new Date(midnight + 1000 * whole).toISOString().slice(0, -5).split("T");
    const clock = hour + (rounded - whole).toFixed(digits).slice(1);
    if (!isShort) return `${day} ${clock}`;
    return rounded % 86400 === 0 ? day : clock;
  }
}
