import { useEffect, useState } from "preact/hooks";

/** The margin that a scanner needs, in modules. */
const quietZone = 4;

/** Draws nothing if the encoder cannot be loaded, so whatever it says must also be there in words. */
export function QrCode({ text }: { text: string }) {
  const [modules, setModules] = useState<boolean[][] | undefined>([]);
  useEffect(() => {
    import("uqr").then(
      ({ encode }) => setModules(encode(text, { ecc: "M", border: quietZone }).data),
      () => setModules(undefined),
    );
  }, [text]);
  if (!modules) return null;

  const squares = modules.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg class="qr" role="img" aria-label="QR code" viewBox={`0 0 ${modules.length} ${modules.length}`}>
      <path d={squares.join("")} />
    </svg>
  );
}
