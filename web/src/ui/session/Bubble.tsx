import type { ComponentChildren } from "preact";
import { Icon } from "../Icon";

interface Props {
  text: string;
  photos?: { filename: string }[];
  children?: ComponentChildren;
}

/** A prompt, and under it where it is. */
export function Bubble({ text, photos = [], children }: Props) {
  return (
    <div class="prompt">
      {photos.length > 0 && (
        <ul class="chips" aria-label="Photos">
          {photos.map(({ filename }, i) => (
            <li key={i} class="chip">
              <Icon name="photo" />
              <bdi>{filename || "Photo"}</bdi>
            </li>
          ))}
        </ul>
      )}
      {text && (
        <p class="bubble" dir="auto">
          {text}
        </p>
      )}
      <div class="whereabouts">{children}</div>
    </div>
  );
}
