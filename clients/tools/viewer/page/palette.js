// The colours, lines and type of what is drawn on a canvas.

/** In the order in which they are drawn. */
export const KINDS = {
  wall: { fill: "#29344a", line: "#6b7ea3" },
  sensor: { fill: "#2dd4bf1f", line: "#2dd4bf" },
  platform: { fill: "#5b4a9e", line: "#b4a2ff" },
  actor: { fill: "#2563a8", line: "#7cc0ff" },
  projectile: { fill: "#e8702a", line: "#ffc49b" },
};

export const PHASES = { begin: "#4ade80", continue: "#facc15", end: "#fb7185" };

export const INK = {
  ground: "#0d1119",
  grid: "#141a26",
  cell: "#5ab0ff",
  text: "#e3e9f4",
  dim: "#8f9cb3",
  accent: "#5ab0ff",
  selected: "#ffffff",
  requested: "#a8b3c7",
  resolved: "#ffffff",
  ray: "#e879f9",
  mark: "#b4a2ff",
  crushed: "#ef4444",
  support: "#a3e635",
};

// Widths in pixels.
export const LINE = 1.25;
export const CHAIN_LINE = 2;
export const ONE_WAY_LINE = 3;

export const FONT = '11px system-ui, "Segoe UI", sans-serif';
