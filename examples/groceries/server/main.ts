import { notify } from "./notify.ts";
import * as store from "./store.ts";

const isText = (value: unknown): value is string => typeof value === "string" && value.trim() !== "" && value.length <= 100;

const refuse = (status: number, detail: string) => Response.json({ detail }, { status });

async function handle(request: Request): Promise<Response> {
  // Tailgate has checked who this is, and nobody else can reach the socket.
  const person = request.headers.get("X-HANDLER-Person") ?? "someone";
  const body = (await request.json().catch(() => null)) ?? {};
  const listing = () => Response.json({ ...store.list(), me: person });
  const change = (make: () => void) => {
    store.once(request.headers.get("Idempotency-Key"), make);
    return listing();
  };

  switch (`${request.method} ${new URL(request.url).pathname}`) {
    case "GET /api/health":
      return new Response("ok"); // importing the store ran its migrations
    case "GET /api/items":
      return listing();
    case "POST /api/items": {
      const { id = crypto.randomUUID(), name } = body;
      if (!isText(id) || !isText(name)) return refuse(400, "Give the item a name of up to 100 characters.");
      return change(() => store.add(id, name.trim(), person));
    }
    case "PATCH /api/items":
      if (!isText(body.id) || typeof body.done !== "boolean") return refuse(400, "Send the item's id, and whether it is done.");
      return change(() => store.tick(body.id, body.done));
    case "DELETE /api/items":
      if (!Array.isArray(body.ids) || !body.ids.every(isText)) return refuse(400, "Send the ids of the items to remove.");
      return change(() => store.remove(body.ids));
    case "POST /api/shopping":
      if (!(await notify(`${person} is going shopping`, "Add what you need to the list now."))) {
        return refuse(502, "The notification could not be sent.");
      }
      return listing();
    default:
      return refuse(404, "There is no such route.");
  }
}

Deno.serve({ path: Deno.env.get("HANDLER_APP_SOCKET")!, onListen() {} }, handle);
