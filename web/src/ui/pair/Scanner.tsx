import { useEffect, useRef, useState } from "preact/hooks";
import { formatCode, isWholeCode } from "../../relay/pairing";
import { Failure } from "../Failure";
import { Sheet } from "../Sheet";

const frameMs = 120;
/** The longer side of the picture that is searched. */
const frameSize = 800;

export function canScan(): boolean {
  return navigator.mediaDevices?.getUserMedia !== undefined;
}

/** Reads a pairing code with the camera. It takes the code alone from a link, and never goes where that leads. */
export function Scanner({ onCode, onClose }: { onCode(code: string): void; onClose(): void }) {
  const video = useRef<HTMLVideoElement>(null);
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    const stop = new AbortController();
    const onText = (text: string) => {
      const code = text.includes("#pair=") ? formatCode(text) : "";
      if (!isWholeCode(code)) return setFailure("That is not a pairing code. Run `tailgate pair` for one.");
      stop.abort();
      onCode(code);
    };
    if (video.current) scan(video.current, stop.signal, onText).catch((error) => setFailure(explain(error)));
    return () => stop.abort();
  }, []);
  return (
    <Sheet narrow title="Scan the code" onClose={onClose}>
      {(!failure || video.current?.srcObject) && (
        <video ref={video} class="viewfinder" aria-label="What the camera sees" muted playsInline />
      )}
      <Failure message={failure} />
      {!failure && <p class="hint">Point the camera at the QR code on your computer.</p>}
    </Sheet>
  );
}

async function scan(video: HTMLVideoElement, signal: AbortSignal, onText: (text: string) => void): Promise<void> {
  const camera = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
  try {
    video.srcObject = camera;
    const [{ decodeQR }] = await Promise.all([import("qr/decode.js"), video.play()]);
    const canvas = document.createElement("canvas");
    const context = canvas.getContext("2d", { willReadFrequently: true });
    while (context && !signal.aborted) {
      const scale = Math.min(1, frameSize / Math.max(video.videoWidth, video.videoHeight));
      canvas.width = video.videoWidth * scale;
      canvas.height = video.videoHeight * scale;
      try {
        context.drawImage(video, 0, 0, canvas.width, canvas.height);
        onText(decodeQR(context.getImageData(0, 0, canvas.width, canvas.height)));
      } catch {
        // Most frames have no code in them.
      }
      await new Promise((resolve) => setTimeout(resolve, frameMs));
    }
  } finally {
    for (const track of camera.getTracks()) track.stop();
  }
}

function explain(error: unknown): string {
  return error instanceof DOMException && error.name === "NotAllowedError"
    ? "Tailgate may not use the camera. Allow it in your settings, or type the code."
    : "The camera did not start. Type the code instead.";
}
