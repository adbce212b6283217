import { once } from "node:events";
import { connect, createServer } from "node:net";
import { isRequest } from "./requests.js";

/** The network between members and brokers: a loopback port in front of each broker's. */
export class Network {
  #servers = [];
  #links = new Set();
  #stalls = () => false;
  #refusing = false;
  #onCommit = null;

  /** Returns the port that leads to this one. */
  async forward(port) {
    const server = createServer({ noDelay: true }, (client) => this.#link(client, port)).listen(0, "127.0.0.1");
    this.#servers.push(server);
    await once(server, "listening");
    return server.address().port;
  }

  cut(chosen = () => true) {
    for (const link of this.#links) if (chosen()) link.cut();
  }

  /** Cuts every connection, and each new one until `heal`. */
  refuse() {
    this.#refusing = true;
    this.cut();
  }

  /** Until `heal`, the chosen connections stay open and carry nothing. What they held back is then delivered. */
  stall(chosen = () => true) {
    this.#stalls = chosen;
    for (const link of this.#links) if (chosen()) link.each((socket) => socket.pause());
  }

  /** The next commit reaches the broker, and its connection is cut before the answer. Resolves then. */
  loseCommitAnswer() {
    return new Promise((resolve) => (this.#onCommit = resolve));
  }

  heal() {
    this.#refusing = false;
    this.#stalls = () => false;
    this.#onCommit = null;
    for (const link of this.#links) link.each((socket) => socket.resume());
  }

  close() {
    this.cut();
    for (const server of this.#servers) server.close();
  }

  #link(client, port) {
    if (this.#refusing) return client.destroy();
    const broker = connect({ port, host: "127.0.0.1", noDelay: true });
    const link = { each: (act) => [client, broker].forEach(act), cut: () => link.each((socket) => socket.destroy()) };
    this.#links.add(link);
    client.on("data", (bytes) => {
      broker.write(bytes);
      if (this.#onCommit === null || !isRequest(bytes, "endTxn")) return;
      this.#onCommit();
      this.#onCommit = null;
      client.destroy();
    });
    broker.on("data", (bytes) => client.write(bytes));
    client.on("close", () => broker.resume().end());
    broker.on("close", () => {
      this.#links.delete(link);
      client.resume().end();
    });
    link.each((socket) => socket.on("error", () => {}));
    if (this.#stalls()) link.each((socket) => socket.pause());
  }
}
