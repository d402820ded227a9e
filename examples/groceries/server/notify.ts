/** Hands a notification to Tailgate, and returns whether it was taken. */
export async function notify(title: string, body: string): Promise<boolean> {
  const json = JSON.stringify({ title, body });
  const length = new TextEncoder().encode(json).length;
  const conn = await Deno.connect({ transport: "unix", path: Deno.env.get("HANDLER_APP_API")! });
  await conn.writable.getWriter().write(new TextEncoder().encode(`POST /notify HTTP/1.0\r\nContent-Length: ${length}\r\n\r\n${json}`));
  return /^HTTP\/1\.\d 200 /.test(await new Response(conn.readable).text());
}
