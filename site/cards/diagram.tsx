// The values of an enum cell, and the writes that moved it between them.
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import { useMemo } from "preact/hooks";
import type { EnumCell, Transition } from "./artifact";
import { List } from "./scope";

/** More arrows than this make no readable picture, and are slow to place. */
const MAX_ARROWS = 60;
const LETTER_WIDTH = 7.3;
const NODE_HEIGHT = 28;
const MARGIN = 24;

interface Box extends Point {
  value: string;
  width: number;
}

function arrange(cell: EnumCell) {
  const values = [...new Set([...cell.initial, ...cell.transitions.flatMap(({ from, to }) => [from, to])])];
  const moves = cell.transitions.filter(({ from, to }) => from !== to);
  const id = (value: string) => `value ${values.indexOf(value)}`;
  const widthOf = (value: string) => value.length * LETTER_WIDTH + 24;
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", ranksep: 44, nodesep: 40, edgesep: 40, marginx: MARGIN, marginy: MARGIN });
  for (const value of values) graph.setNode(id(value), { width: widthOf(value), height: NODE_HEIGHT });
  // The legal moves decide the shape, and the others go round them.
  for (const { from, to, legal } of moves) graph.setEdge(id(from), id(to), { weight: legal ? 8 : 1 });
  layout(graph);

  const boxes = values.map((value): Box => {
    const { x = 0, y = 0, width } = graph.node(id(value));
    return { value, x, y, width };
  });
  const arrows = cell.transitions.map((transition) => {
    const box = boxes[values.indexOf(transition.from)] as Box;
    const stays = transition.from === transition.to;
    return {
      transition,
      points: stays ? loopOver(box) : (graph.edge(id(transition.from), id(transition.to)).points ?? []),
    };
  });
  // The layout's own size leaves out the arrows.
  const levels = [...boxes, ...arrows.flatMap(({ points }) => points)].map(({ y }) => y);
  const top = Math.min(...levels) - MARGIN;
  return { boxes, arrows, top, width: graph.graph().width ?? 0, height: Math.max(...levels) + MARGIN - top };
}

function loopOver({ x, y }: Box): Point[] {
  const top = y - NODE_HEIGHT / 2;
  return [
    { x: x - 9, y: top },
    { x: x - 14, y: top - 17 },
    { x: x + 14, y: top - 17 },
    { x: x + 9, y: top },
  ];
}

const between = (one: Point, other: Point): Point => ({ x: (one.x + other.x) / 2, y: (one.y + other.y) / 2 });

function Arrow({ transition, points, taken }: { transition: Transition; points: Point[]; taken: boolean }) {
  const [start, tip, beforeTip] = [points[0], points.at(-1), points.at(-2)];
  if (!start || !tip || !beforeTip) return null;
  const bends = points.slice(1, -1).map((bend, index, all) => {
    const next = all[index + 1];
    const end = next ? between(bend, next) : tip;
    return `Q${bend.x},${bend.y} ${end.x},${end.y}`;
  });
  const angle = (Math.atan2(tip.y - beforeTip.y, tip.x - beforeTip.x) * 180) / Math.PI;
  const half = (points.length - 1) / 2;
  const middle =
    points.length === 3
      ? between(between(start, tip), beforeTip)
      : between(points[Math.floor(half)] ?? tip, points[Math.ceil(half)] ?? tip);
  return (
    <g class={`arrow ${transition.legal ? "" : "illegal"} ${taken ? "taken" : ""}`}>
      <path class="shaft" d={`M${start.x},${start.y} ${bends.join(" ")}`} />
      <path class="head" d="M0,0 L-8,-4 L-8,4 Z" transform={`translate(${tip.x},${tip.y}) rotate(${angle})`} />
      {!transition.legal && (
        <g class="cross" transform={`translate(${middle.x},${middle.y})`}>
          <circle r="7" />
          <path d="M-2.6,-2.6 L2.6,2.6 M2.6,-2.6 L-2.6,2.6" />
        </g>
      )}
    </g>
  );
}

const inWords = ({ from, to, legal }: Transition) => `${from} to ${to}${legal ? "" : " (illegal)"}`;

interface Props {
  cell: EnumCell;
  /** In a trace: the cell's value, and what it was if this step wrote it. */
  now?: { value: string; was: string | undefined };
}

export function Diagram({ cell, now }: Props) {
  const picture = useMemo(() => (cell.transitions.length > MAX_ARROWS ? undefined : arrange(cell)), [cell]);
  if (!picture?.boxes.length) return now ? null : <List items={cell.transitions.map(inWords)} />;
  const { boxes, arrows, top, width, height } = picture;
  return (
    <figure class="diagram">
      <div class="scrolls">
        <svg
          role="img"
          aria-label={`${cell.name} goes from ${cell.transitions.map(inWords).join(", ") || "no value to another"}`}
          viewBox={`0 ${top} ${width} ${height}`}
          style={{ maxWidth: `${width}px`, minWidth: `${width * 0.7}px` }}
        >
          {arrows.map(({ transition, points }) => (
            <Arrow
              transition={transition}
              points={points}
              taken={now?.was === transition.from && now.value === transition.to}
            />
          ))}
          {boxes.map(({ value, x, y, width }) => (
            <g class={now?.value === value ? "value current" : "value"} transform={`translate(${x},${y})`}>
              {cell.initial.includes(value) && <path class="entry" d={`M${-width / 2},0 l-9,-6 v12 Z`} />}
              <rect x={-width / 2} y={-NODE_HEIGHT / 2} width={width} height={NODE_HEIGHT} rx={NODE_HEIGHT / 2} />
              <text>{value}</text>
            </g>
          ))}
        </svg>
      </div>
      {!now && (
        <figcaption>
          Starts as {cell.initial.join(" or ")}.
          {cell.transitions.some(({ legal }) => !legal) && " A dashed arrow with a cross breaks a property."}
          {cell.neverReached.length > 0 && ` Never reached: ${cell.neverReached.join(", ")}.`}
        </figcaption>
      )}
    </figure>
  );
}
