// Which part of the world a canvas shows, and how the pointer and the keys move that.

export class Viewport {
  centre = { x: 0, y: 0 };
  scale = 1; // Pixels for a unit of y.
  stretch = 1; // A unit of x, in those of y: on the earth, the cosine of the latitude.
  width = 1;
  height = 1;
  isMoved = false; // By the user. Until then it follows what there is to see.

  /** @param {number} x */
  left = (x) => (x - this.centre.x) * this.stretch * this.scale + this.width / 2;

  /** @param {number} y */
  top = (y) => (this.centre.y - y) * this.scale + this.height / 2;

  /** @param {number[]} box West, south, east and north. @param {boolean} isOnEarth */
  fit([west, south, east, north], isOnEarth) {
    const least = isOnEarth ? 0.002 : 2;
    this.centre = { x: (west + east) / 2, y: (south + north) / 2 };
    this.stretch = isOnEarth ? Math.max(0.1, Math.cos((this.centre.y * Math.PI) / 180)) : 1;
    const across = this.width / (Math.max(east - west, least) * this.stretch);
    this.scale = 0.88 * Math.min(across, this.height / Math.max(north - south, least));
  }

  /** @param {number} right @param {number} down In pixels. */
  pan(right, down) {
    this.centre = { x: this.centre.x + right / this.stretch / this.scale, y: this.centre.y - down / this.scale };
    this.isMoved = true;
  }

  /** The point under that pixel stays there. @param {number} factor */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [right, down] = [left - this.width / 2, top - this.height / 2];
    this.pan(right, down);
    this.scale = Math.min(1e9, Math.max(1e-7, this.scale * factor));
    this.pan(-right, -down);
  }

  /** @param {HTMLElement} canvas @param {() => void} moved @param {(left: number, top: number) => void} clicked */
  attach(canvas, moved, clicked) {
    let dragged = 0;
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.pan(-60, 0),
      ArrowRight: () => this.pan(60, 0),
      ArrowUp: () => this.pan(0, -60),
      ArrowDown: () => this.pan(0, 60),
      "+": () => this.zoom(1.4),
      "=": () => this.zoom(1.4),
      "-": () => this.zoom(1 / 1.4),
      0: () => (this.isMoved = false),
    };
    canvas.addEventListener("keydown", (event) => {
      if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
      moved();
    });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, event.offsetX, event.offsetY);
      moved();
    });
    canvas.addEventListener("pointerdown", (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      if (dragged > 3) this.pan(-event.movementX, -event.movementY);
      moved();
    });
    canvas.addEventListener("click", (event) => dragged <= 3 && clicked(event.offsetX, event.offsetY));
  }
}
