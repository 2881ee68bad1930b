import type { Body, State, Tiles, Vector } from "collide-core";
import { HEIGHT, type Shot, WIDTH } from "./game.mjs";

export type Tracer = Shot & { at: number };

interface Overlay {
  id: number;
  error: Vector;
  confirmed?: Vector;
  scores: [id: number, hits: number][];
  tracers: Tracer[];
}

type Pen = CanvasRenderingContext2D;

const COLOURS: Partial<Record<string, string>> = { bot: "#ef8354", crate: "#b08d57" };

function drawTiles(pen: Pen, [left, top]: Vector, { size, columns, cells, shapes }: Tiles): void {
  const [width, height] = size;
  pen.beginPath();
  cells.forEach((value, index) => {
    if (value === 0) return;
    const [x, y] = [left + (index % columns) * width, top + Math.floor(index / columns) * height];
    const shape = shapes?.find((each) => each.value === value);
    const whole = [[width / 2, height / 2, width, height]] as const;
    for (const [cx, cy, w, h] of shape?.boxes ?? (shape?.polygon ? [] : whole)) {
      pen.rect(x + cx - w / 2, y + cy - h / 2, w, h);
    }
    shape?.polygon?.forEach(([px, py], i) => pen[i ? "lineTo" : "moveTo"](x + px, y + py));
  });
  pen.fill();
}

function outline(pen: Pen, { size: [w, h] = [0, 0], radius }: Body, [x, y]: Vector): void {
  pen.beginPath();
  pen.roundRect(x - w / 2, y - h / 2, w, h, radius);
}

export function draw(canvas: HTMLCanvasElement, state: State, tick: number, seen: Overlay): void {
  const pen = canvas.getContext("2d") as Pen;
  pen.clearRect(0, 0, WIDTH, HEIGHT);
  pen.font = "12px system-ui, sans-serif";
  pen.textAlign = "center";
  for (const body of state.bodies.values()) {
    if (body.tiles) {
      pen.fillStyle = body.one_way ? "#8a7a55" : "#3d4a5c";
      drawTiles(pen, body.pos, body.tiles);
      continue;
    }
    const isOwn = body.id === seen.id;
    const [dx, dy] = isOwn ? seen.error : [0, 0];
    const [x, y] = [body.pos[0] + dx, body.pos[1] + dy];
    pen.fillStyle = pen.strokeStyle = isOwn ? "#5fd38d" : (COLOURS[body.tag ?? ""] ?? "#6cb4ff");
    outline(pen, body, [x, y]);
    pen.fill();
    const [, hits] = seen.scores.find(([id]) => id === body.id) ?? [];
    const name = isOwn ? "you" : (body.tag ?? "");
    if (hits === undefined) pen.clearRect(x - 6, y - 6, 12, 12);
    else pen.fillText(`${name} ${String(hits)}`, x, y - 20);
    if (isOwn && seen.confirmed) {
      outline(pen, body, seen.confirmed);
      pen.stroke();
    }
  }
  for (const { from, to, victim, at } of seen.tracers) {
    pen.strokeStyle = `rgba(255, ${victim ? "90, 90" : "240, 170"}, ${String(1 - (tick - at) / 20)})`;
    pen.beginPath();
    pen.moveTo(...from);
    pen.lineTo(...to);
    pen.stroke();
  }
}
