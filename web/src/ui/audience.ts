import { createContext } from "preact";
import { useContext } from "preact/hooks";

/** Who is reading, which decides what advice is of any use to them. */
export const Audience = createContext<"device" | "guest">("device");

export function useIsGuest(): boolean {
  return useContext(Audience) === "guest";
}
