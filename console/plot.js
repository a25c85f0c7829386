// Draws twins, fences and zones on a canvas. A twin glides to each new position.
import { html } from "./dom.js";
import { brief } from "./showing.js";
import { Viewport } from "./viewport.js";

/**
 * Colours are the names of classes in style.css.
 * @typedef {{key: string, x: number, y: number, colour?: string, ring?: string}} Mark
 * @typedef {{radius: number, isSquare: boolean, isInMetres: boolean, colour: string}} Zone
 * @typedef {{marks: Mark[], fences: import("./fences.js").Fence[], zones: Zone[], chosen: string, isOnEarth: boolean}} Scene
 * @typedef {Mark & {fromX: number, fromY: number, nowX: number, nowY: number}} Glider
 * @typedef {{x: number, y: number, width: number}} Room A line of text: its left, and its middle.
 */

const METRES_PER_DEGREE = 111195;
const LABELS_MAX = 40;
const ROUND_MAX = 1000; // More twins than this are small squares, which are much quicker to draw.
const COLOURS = ["accent", "bad", "warn", "good", "other", "muted"];

/** @param {number[]} box West, south, east and north. @param {number} x @param {number} y */
function include(box, x, y) {
  box[0] = Math.min(box[0], x);
  box[1] = Math.min(box[1], y);
  box[2] = Math.max(box[2], x);
  box[3] = Math.max(box[3], y);
}

/** A fence far from every twin is of another site, or in other units. @param {number[]} box @param {Scene["fences"]} fences */
function withFences(box, fences) {
  const [west, south, east, north] = box;
  const reach = Math.max(east - west, north - south);
  const whole = [...box];
  for (const { lines } of fences) {
    const own = [Infinity, Infinity, -Infinity, -Infinity];
    for (const [x, y] of lines.flat()) include(own, x, y);
    if (own[0] > east + reach || own[2] < west - reach || own[1] > north + reach || own[3] < south - reach) continue;
    include(whole, own[0], own[1]);
    include(whole, own[2], own[3]);
  }
  return whole;
}

export class Plot {
  canvas = html("canvas", { tabindex: 0, role: "img" });
  #pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
  #swatches = new Map(COLOURS.map((name) => [name, this.canvas.appendChild(html("i", { class: name }))]));
  #view = new Viewport();
  /** @type {Scene} */
  #scene = { marks: [], fences: [], zones: [], chosen: "", isOnEarth: false };
  /** @type {Map<string, Glider>} */
  #gliders = new Map();
  /** Around all the twins that have been seen. @type {number[]} */
  #box = [];
  /** Around the fences near them too. @type {number[]} */
  #outline = [];
  #glide = { start: 0, length: 1 };
  #isDue = false;

  /** @param {(key: string) => void} choose It is given an empty key for none. */
  constructor(choose) {
    this.#view.attach(
      this.canvas,
      () => this.#redraw(),
      (left, top) => choose(this.#keyAt(left, top)),
    );
    this.forget();
  }

  /** For another stream or frame. */
  forget() {
    this.#box = [Infinity, Infinity, -Infinity, -Infinity];
    this.#gliders.clear();
    this.fit();
  }

  fit() {
    this.#view.isMoved = false;
    this.#redraw();
  }

  /** @param {Scene} scene */
  show(scene) {
    const before = this.#gliders;
    this.#gliders = new Map();
    for (const { key, x, y, colour, ring } of scene.marks) {
      const old = before.get(key);
      const [fromX, fromY] = old ? [old.nowX, old.nowY] : [x, y];
      this.#gliders.set(key, { key, x, y, colour, ring, fromX, fromY, nowX: fromX, nowY: fromY });
      include(this.#box, x, y);
    }
    this.#outline = withFences(this.#box, scene.fences);
    const now = performance.now();
    const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.#glide = { start: now, length: isStill ? 1 : Math.min(1000, 1.1 * (now - this.#glide.start)) };
    this.#scene = scene;
    this.#redraw();
  }

  /** @param {number} left @param {number} top */
  #keyAt(left, top) {
    let [best, least] = ["", 14];
    for (const { key, nowX, nowY } of this.#gliders.values()) {
      const distance = Math.hypot(this.#view.left(nowX) - left, this.#view.top(nowY) - top);
      if (distance < least) [best, least] = [key, distance];
    }
    return best;
  }

  #redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      if (this.canvas.isConnected && this.#draw()) this.#redraw();
    });
  }

  /** @param {string} colour */
  #use(colour) {
    const swatch = /** @type {Element} */ (this.#swatches.get(colour));
    this.#pen.fillStyle = this.#pen.strokeStyle = getComputedStyle(swatch).color;
  }

  /** Says whether anything is still on its way. */
  #draw() {
    const [canvas, view, ratio] = [this.canvas, this.#view, devicePixelRatio];
    [view.width, view.height] = [canvas.clientWidth, canvas.clientHeight];
    const [width, height] = [Math.round(view.width * ratio), Math.round(view.height * ratio)];
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    this.#pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.#pen.clearRect(0, 0, view.width, view.height);
    this.#pen.font = "12px system-ui, sans-serif";
    if (this.#box[0] === Infinity) return false;
    if (!view.isMoved) view.fit(this.#outline, this.#scene.isOnEarth);

    const done = Math.min(1, (performance.now() - this.#glide.start) / this.#glide.length);
    let isMoving = false;
    for (const each of this.#gliders.values()) {
      each.nowX = each.fromX + (each.x - each.fromX) * done;
      each.nowY = each.fromY + (each.y - each.fromY) * done;
      isMoving ||= each.x !== each.fromX || each.y !== each.fromY;
    }
    const taken = this.#drawFences();
    this.#drawZones();
    this.#drawTwins();
    this.#drawLabels(taken);
    this.#drawScale();
    return isMoving && done < 1;
  }

  /** @param {boolean} isFilled */
  #paint(isFilled) {
    this.#pen.globalAlpha = 0.09;
    if (isFilled) this.#pen.fill("evenodd");
    this.#pen.globalAlpha = 1;
    this.#pen.stroke();
  }

  /** Gives the room that their labels take. */
  #drawFences() {
    /** @type {Room[]} */
    const taken = [];
    const [pen, view, { fences }] = [this.#pen, this.#view, this.#scene];
    this.#use("muted");
    pen.lineWidth = 1;
    for (const { name, lines, isArea } of fences) {
      let [left, top, right] = [Infinity, Infinity, -Infinity];
      pen.beginPath();
      for (const line of lines) {
        line.forEach((point, i) => {
          const [x, y] = [view.left(point[0]), view.top(point[1])];
          [left, top, right] = [Math.min(left, x), Math.min(top, y), Math.max(right, x)];
          if (line.length === 1) pen.rect(x - 3, y - 3, 6, 6);
          else if (i) pen.lineTo(x, y);
          else pen.moveTo(x, y);
        });
      }
      this.#paint(isArea);
      const isWide = right - left > 120;
      if (!isWide && fences.length > LABELS_MAX) continue;
      const [text, x, y] = [brief(name), left + (isWide ? 6 : 0), top + (isWide ? 12 : -9)];
      pen.fillText(text, x, y + 4);
      taken.push({ x, y, width: pen.measureText(text).width });
    }
    return taken;
  }

  #drawZones() {
    const [pen, view] = [this.#pen, this.#view];
    const chosen = this.#gliders.get(this.#scene.chosen);
    if (!chosen) return;
    const [x, y] = [view.left(chosen.nowX), view.top(chosen.nowY)];
    for (const { radius, isSquare, isInMetres, colour } of this.#scene.zones) {
      const down = (radius / (isInMetres ? METRES_PER_DEGREE : 1)) * view.scale;
      const across = (down * view.stretch) / (isInMetres ? Math.cos((chosen.y * Math.PI) / 180) : 1);
      this.#use(colour);
      pen.beginPath();
      if (isSquare) pen.rect(x - across, y - down, 2 * across, 2 * down);
      else pen.ellipse(x, y, across, down, 0, 0, 2 * Math.PI);
      this.#paint(true);
    }
  }

  #drawTwins() {
    const [pen, view, gliders] = [this.#pen, this.#view, this.#gliders];
    const isCrowded = gliders.size > ROUND_MAX;
    for (const colour of COLOURS) {
      this.#use(colour);
      for (const each of gliders.values()) {
        const isOwn = (each.colour ?? "accent") === colour;
        if (!isOwn && each.ring !== colour) continue;
        const [x, y] = [view.left(each.nowX), view.top(each.nowY)];
        const isChosen = each.key === this.#scene.chosen;
        if (isCrowded && !isChosen) {
          const half = each.colour || each.ring ? 3 : 1.5;
          if (!each.ring || each.ring === colour) pen.fillRect(x - half, y - half, 2 * half, 2 * half);
          continue;
        }
        if (isOwn) this.#circle(x, y, isChosen ? 7 : 4.5, 0);
        if (each.ring === colour) this.#circle(x, y, isChosen ? 11 : 9, 2);
      }
    }
  }

  /** The chosen twin's, its neighbours', and then the rest if they are few; each where there is room. @param {Room[]} taken */
  #drawLabels(taken) {
    const [pen, view, gliders] = [this.#pen, this.#view, this.#gliders];
    const wanted = [...gliders.values()]
      .filter((each) => each.colour || gliders.size <= LABELS_MAX)
      .slice(0, LABELS_MAX);
    wanted.sort((a, b) => Number(!a.colour) - Number(!b.colour) || a.key.localeCompare(b.key));
    const chosen = gliders.get(this.#scene.chosen);
    const labelled = [...new Set(chosen ? [chosen, ...wanted] : wanted)];
    taken.push(...labelled.map(({ nowX, nowY }) => ({ x: view.left(nowX) - 6, y: view.top(nowY), width: 12 })));
    for (const each of labelled) {
      const text = brief(each.key);
      const [width, x, y] = [pen.measureText(text).width, view.left(each.nowX), view.top(each.nowY)];
      /** @param {number} left */
      const isFree = (left) =>
        taken.every((box) => Math.abs(box.y - y) > 12 || box.x > left + width || box.x + box.width < left);
      const left = [x + 13, x - 13 - width].find(isFree);
      if (left === undefined) continue;
      taken.push({ x: left, y, width });
      this.#use(each.colour ?? "accent");
      pen.fillText(text, left, y + 4);
    }
  }

  /** @param {number} x @param {number} y @param {number} radius @param {number} lineWidth 0 fills it. */
  #circle(x, y, radius, lineWidth) {
    const pen = this.#pen;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.lineWidth = lineWidth || 1;
    if (lineWidth) pen.stroke();
    else pen.fill();
  }

  #drawScale() {
    const [pen, view, { isOnEarth }] = [this.#pen, this.#view, this.#scene];
    const perPixel = (isOnEarth ? METRES_PER_DEGREE : 1) / view.scale;
    const power = 10 ** Math.floor(Math.log10(140 * perPixel));
    const length = Number((power * ([5, 2].find((step) => step * power <= 140 * perPixel) ?? 1)).toPrecision(1));
    this.#use("muted");
    pen.fillRect(8, view.height - 8, length / perPixel, 2);
    pen.fillText(!isOnEarth ? `${length}` : length < 1000 ? `${length} m` : `${length / 1000} km`, 8, view.height - 14);
  }
}
