/** Models scale a larger image down to about this, so more would only be slower to send. */
const longestSidePx = 1568;

export const shrunkType = "image/jpeg";

/** Returns an image as a small JPEG in base64. Redrawing it also leaves behind its metadata, location included. */
export async function shrink(file: Blob): Promise<string> {
  const image = await createImageBitmap(file);
  const scale = Math.min(1, longestSidePx / Math.max(image.width, image.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(image.width * scale);
  canvas.height = Math.ceil(image.height * scale);
  paint(canvas, image);
  const url = canvas.toDataURL(shrunkType, 0.82);
  return url.slice(url.indexOf(",") + 1);
}

/** Draws an image that is given in base64. The page's policy allows no data or blob URL in an `img`. */
export async function preview(canvas: HTMLCanvasElement, base64: string): Promise<void> {
  const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  paint(canvas, await createImageBitmap(new Blob([bytes])));
}

/** Covers a canvas with the middle of an image, and frees the image. */
function paint(canvas: HTMLCanvasElement, image: ImageBitmap): void {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("The browser gave no canvas to draw on.");
  const scale = Math.max(canvas.width / image.width, canvas.height / image.height);
  const [width, height] = [image.width * scale, image.height * scale];
  // In a JPEG, what was transparent would turn black.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
  image.close();
}
