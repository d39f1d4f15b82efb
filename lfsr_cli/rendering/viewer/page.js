// The viewer. A point with disparity d moves d pixels for each step across the grid of views.

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

const scene = JSON.parse(byId("scene").textContent);
const [stage, aperture, focus, zoom, divider] =
  ["stage", "aperture", "focus", "zoom", "divider"].map(byId);
const panels = await Promise.all(scene.views.map((views) => Promise.all(views.map(load))));
const canvases = [byId("before"), byId("after")].slice(-panels.length);
const { width, height } = panels[0][0];
const rowCanvas = document.createElement("canvas");
const levels = atob(scene.map.levels);
const [xs, ys] = ["x", "y"].map((axis) => scene.places.map((place) => place[axis]));

let viewpoint = { x: 0, y: 0 }; // In views, from the central one.
const corner = { x: 0, y: 0 }; // Of the zoomed picture, in widths and heights of the stage.
let magnification = 1;

async function load(address) {
  const image = new Image();
  await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src: address }));
  return createImageBitmap(image);
}

// Drawing

const radius = Math.max(...scene.places.map((place) => distance(place, viewpoint)));
const weight = (place) => clamp(aperture.value * radius + 1 - distance(place, viewpoint), 0, 1);

function draw(canvas, views) {
  const used = scene.places
    .map((place, index) => ({ ...place, view: views[index], weight: weight(place) }))
    .filter((camera) => camera.weight > 0)
    .sort((a, b) => distance(a, viewpoint) - distance(b, viewpoint));
  const [picture, row] = [canvas, rowCanvas].map((c) => c.getContext("2d", { colorType: "float16" }));
  // The nearest view fills the borders that the shifted ones leave bare.
  picture.globalAlpha = 1;
  picture.drawImage(used[0].view, 0, 0);
  // A running mean of each row, and then of the rows. In a browser whose canvas has only 8 bits,
  // one long mean would be lost to rounding.
  let total = 0;
  for (const y of new Set(used.map((camera) => camera.y))) {
    let rowTotal = 0;
    row.clearRect(0, 0, width, height);
    for (const camera of used.filter((camera) => camera.y === y)) {
      rowTotal += camera.weight;
      row.globalAlpha = camera.weight / rowTotal;
      const shift = (axis) => focus.value * (viewpoint[axis] - camera[axis]);
      row.drawImage(camera.view, shift("x"), shift("y"));
    }
    total += rowTotal;
    picture.globalAlpha = rowTotal / total;
    picture.drawImage(rowCanvas, 0, 0);
  }
}

let frame = 0;
function redraw() {
  stage.ariaBusy = "true";
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    canvases.forEach((canvas, index) => draw(canvas, panels[index]));
    byId("disparity").value = (focus.value * scene.toInput).toFixed(2);
    stage.ariaBusy = "false";
  });
}

// Actions. Points and steps are in widths and heights of the stage.

function moveViewpoint(dx, dy) {
  const along = (start, step, all) => {
    const [least, most] = [Math.min(...all), Math.max(...all)];
    return clamp(start + 2 * step * (most - least), least, most);
  };
  const next = { x: along(viewpoint.x, dx, xs), y: along(viewpoint.y, dy, ys) };
  // A lens lights no views in the grid's corners.
  if (scene.places.some((place) => distance(place, next) < 0.75)) viewpoint = next;
  redraw();
}

function focusOn(point) {
  const { map } = scene;
  let disparity = 0;
  // The map is the central view's, where the point lies elsewhere by its own disparity.
  for (let pass = 0; pass < 4; pass++) {
    const cell = (axis, size, cells) => {
      const share = (point[axis] - corner[axis]) / magnification;
      return clamp(Math.floor((share - (disparity * viewpoint[axis]) / size) * cells), 0, cells - 1);
    };
    const index = cell("y", height, map.height) * map.width + cell("x", width, map.width);
    disparity = map.least + (levels.charCodeAt(index) / 255) * (map.most - map.least);
  }
  focus.value = disparity;
  redraw();
}

const MIDDLE = { x: 0.5, y: 0.5 };

function pan(dx, dy) {
  corner.x = clamp(corner.x + dx, 1 - magnification, 0);
  corner.y = clamp(corner.y + dy, 1 - magnification, 0);
  const move = `translate(${100 * corner.x}%, ${100 * corner.y}%)`;
  stage.style.setProperty("--zoom", `${move} scale(${magnification})`);
}

function zoomBy(factor, point = MIDDLE) {
  zoom.value = magnification * factor;
  const growth = zoom.value / magnification - 1;
  magnification = Number(zoom.value);
  pan((corner.x - point.x) * growth, (corner.y - point.y) * growth);
}

function divideAt(percent) {
  divider.value = percent;
  stage.style.setProperty("--divider", `${divider.value}%`);
}

// Mouse, touch and keys

const pointers = new Map();
let press; // Where the gesture began, and what it has turned out to be.

function pointOf(event) {
  const box = stage.getBoundingClientRect();
  return { x: (event.clientX - box.left) / box.width, y: (event.clientY - box.top) / box.height };
}

stage.onpointerdown = (event) => {
  if (event.button !== 0) return;
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, pointOf(event));
  const kind = pointers.size > 1 ? "drag" : event.target.id === "handle" ? "divide" : "click";
  press = { x: event.clientX, y: event.clientY, kind };
};

stage.onpointermove = (event) => {
  const [last, point] = [pointers.get(event.pointerId), pointOf(event)];
  if (!last || (press.kind === "click" && distance(press, event) < 6)) return;
  if (press.kind === "click") press.kind = "drag";
  pointers.set(event.pointerId, point);
  const [dx, dy] = [point.x - last.x, point.y - last.y];
  const other = [...pointers.values()].find((finger) => finger !== point);
  if (other) {
    const reach = (finger) => Math.hypot((finger.x - other.x) * width, (finger.y - other.y) * height);
    zoomBy(reach(point) / reach(last) || 1, { x: (last.x + other.x) / 2, y: (last.y + other.y) / 2 });
    pan(dx / 2, dy / 2);
  } else if (press.kind === "divide") divideAt(100 * point.x);
  else (event.shiftKey ? pan : moveViewpoint)(dx, dy);
};

stage.onpointerup = (event) => {
  if (pointers.delete(event.pointerId) && press.kind === "click") focusOn(pointOf(event));
};
stage.onpointercancel = (event) => pointers.delete(event.pointerId);

stage.onwheel = (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 400), pointOf(event));
};

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const arrow = event.target.type !== "range" && ARROWS[event.key]; // A slider keeps its arrows.
  if (arrow && event.shiftKey) pan(-arrow[0] / 8, -arrow[1] / 8);
  else if (arrow) moveViewpoint(arrow[0] / 32, arrow[1] / 32);
  else if (event.key === "+" || event.key === "=") zoomBy(1.25);
  else if (event.key === "-") zoomBy(0.8);
  else if (event.key === "Enter") focusOn(MIDDLE);
  else return;
  event.preventDefault();
};

aperture.oninput = focus.oninput = redraw;
zoom.oninput = () => zoomBy(zoom.value / magnification);
divider.oninput = () => divideAt(divider.value);

// The start

for (const canvas of [...canvases, rowCanvas]) Object.assign(canvas, { width, height });
stage.style.setProperty("--shape", width / height);
focus.min = Math.min(scene.map.least, scene.focus);
focus.max = Math.max(scene.map.most, scene.focus);
focus.value = scene.focus;
if (panels.length > 1) {
  for (const element of document.querySelectorAll(".comparing")) element.hidden = false;
  canvases.forEach((canvas, index) => (canvas.nextSibling.textContent = scene.captions[index]));
  divideAt(50);
  aperture.value = 0; // Blur would hide the difference.
}
redraw();
