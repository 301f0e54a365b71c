import type { JSX } from 'preact';
import type { Look, Marker } from './plot';

const COLORS = 8;

const SHAPES: [Marker['shape'], number][] = [
  ['circle', 0],
  ['triangle', 0],
  ['rect', 0],
  ['rectRot', 0],
  ['triangle', 180],
  ['triangle', 90],
];

const OUTLINES: Record<Marker['shape'], string> = {
  circle: 'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0',
  triangle: 'M0 -4.5L4.5 3.5H-4.5Z',
  rect: 'M-3.5 -3.5h7v7h-7Z',
  rectRot: 'M0 -4.5L4.5 0L0 4.5L-4.5 0Z',
};

/** The first twelve, which is as many groups as a report has, each get a marker of their own. */
export function lookOfGroup(index: number): Look {
  const [shape, rotation] = SHAPES[index % SHAPES.length]!;
  return { color: `group-${index % COLORS}`, marker: { shape, rotation, isHollow: index >= SHAPES.length } };
}

/** A name, after the colour and the marker that stand for it in a chart. */
export function Swatch({ name, color, marker }: Look & { name: string }): JSX.Element {
  return (
    <span class={marker ? 'swatch marked' : 'swatch'} style={{ '--color': `var(--${color})` }}>
      {marker && (
        <svg viewBox="-6 -6 12 12" class={marker.isHollow ? 'hollow' : undefined} aria-hidden>
          <path d={OUTLINES[marker.shape]} transform={`rotate(${marker.rotation})`} />
        </svg>
      )}
      <bdi>{name}</bdi>
    </span>
  );
}
