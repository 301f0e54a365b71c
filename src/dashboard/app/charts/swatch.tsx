import type { JSX } from 'preact';
import type { Look, Marker } from './plot';

const OUTLINES: Record<Marker['shape'], string> = {
  circle: 'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0',
  triangle: 'M0 -4.5L4.5 3.5H-4.5Z',
  rect: 'M-3.5 -3.5h7v7h-7Z',
  rectRot: 'M0 -4.5L4.5 0L0 4.5L-4.5 0Z',
};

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
