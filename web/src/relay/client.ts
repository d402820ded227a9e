import { isProblem, type Options, type Path, request } from "./http";

/** What pairing gives this browser. */
export interface Device {
  device_id: string;
  secret: string;
}

/** Tokens last ten minutes. Their age is used, not `expires_at`, because a phone's clock may be wrong. */
const tokenAgeMs = 8 * 60_000;

/** Talks to the relay as a paired device, buying tokens as it needs them. */
export class Client {
  #token?: { value: Promise<string>; boughtAt: number };

  constructor(
    private readonly device: Device,
    private readonly onRevoked: () => void,
  ) {}

  token(): Promise<string> {
    if (!this.#token || Date.now() - this.#token.boughtAt > tokenAgeMs) {
      this.#token = { value: this.#buyToken(), boughtAt: Date.now() };
    }
    return this.#token.value;
  }

  async request(path: Path, options: Options = {}): Promise<Response> {
    const token = await this.token();
    try {
      return await this.#send(path, { ...options, token });
    } catch (error) {
      if (!isProblem(error, "token_expired", "unauthenticated")) throw error;
      this.#token = undefined;
      return this.#send(path, { ...options, token: await this.token() });
    }
  }

  async get<T>(path: Path): Promise<T> {
    return (await this.request(path)).json();
  }

  async #buyToken(): Promise<string> {
    try {
      const response = await this.#send("/v1/token", { body: this.device });
      return (await response.json()).token;
    } catch (error) {
      this.#token = undefined;
      throw error;
    }
  }

  async #send(path: Path, options: Options): Promise<Response> {
    try {
      return await request(path, options);
    } catch (error) {
      if (isProblem(error, "revoked")) this.onRevoked();
      throw error;
    }
  }
}
