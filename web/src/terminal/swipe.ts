import type { Terminal } from "@xterm/xterm";

/** Has a swipe do what a wheel does, once the frame itself can pan no further. xterm.js knows no touch. */
export function scrollBySwipe(frame: HTMLElement, screen: HTMLElement, xterm: Terminal): void {
  let from = { x: 0, y: 0 };
  frame.addEventListener("touchstart", ({ touches: [touch] }) => {
    if (touch) from = { x: touch.clientX, y: touch.clientY };
  });
  const onMove = (event: TouchEvent) => {
    const [touch, second] = event.touches;
    if (!touch || second || !event.cancelable) return;
    const { clientX, clientY } = touch;
    const down = from.y - clientY;
    const canPan = down < 0 ? frame.scrollTop > 0 : frame.scrollTop + frame.clientHeight < frame.scrollHeight - 1;
    if (canPan || Math.abs(from.x - clientX) > Math.abs(down)) return;
    event.preventDefault();

    const rowHeight = screen.offsetHeight / xterm.rows;
    const lines = Math.trunc(down / rowHeight);
    from = { x: clientX, y: from.y - lines * rowHeight };
    if (xterm.buffer.active.type === "normal" && xterm.modes.mouseTrackingMode === "none") {
      return xterm.scrollLines(lines);
    }
    const notch = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
    for (let i = 0; i < Math.abs(lines); i++) {
      screen.dispatchEvent(new WheelEvent("wheel", { ...notch, bubbles: true, cancelable: true }));
    }
  };
  frame.addEventListener("touchmove", onMove, { passive: false });
}
