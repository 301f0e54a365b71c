import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Answer } from '../service/answer.hook';
import { Failed, Loading, Warnings } from './notices';

interface Props<Reply> {
  answer: Answer<Reply>;
  children: (reply: Reply) => ComponentChildren;
}

/** Loading, a failure, or the reply with its warnings. */
export function Answered<Reply extends object>({
  answer: { reply, failure },
  children,
}: Props<Reply>): JSX.Element {
  // The next reply is likely as tall as the last, and holding its room keeps the page from jumping.
  const [box, height] = [useRef<HTMLDivElement>(null), useRef(0)];
  useLayoutEffect(() => {
    if (box.current) height.current = box.current.offsetHeight;
  });

  if (failure) return <Failed failure={failure} />;
  if (!reply) return <Loading height={height.current} />;
  return (
    <div ref={box} class="answer">
      <Warnings of={reply} />
      {children(reply)}
    </div>
  );
}
