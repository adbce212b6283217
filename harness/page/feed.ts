import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../src/errors.ts";
import { call, Refusal } from "./api.ts";

/** The latest answer from an address that is asked again and again. It outlives a failure, marked as old. */
export interface Feed<Data> {
  data: Data | null;
  /** When `data` came, by the browser's clock. */
  at: number | null;
  /** Why the last request failed; `null` if it did not. */
  failure: { reached: boolean; message: string } | null;
}

/** Keeps pace with `--step` in styles/base.css, over which everything on the time axis glides. */
const restMs = 500;

/** A change of `generation` asks again at once. With no `path`, nothing is asked. */
export function useFeed<Data>(path: string | null, generation = 0): Feed<Data> {
  const [feed, setFeed] = useState<Feed<Data>>({ data: null, at: null, failure: null });
  useEffect(() => {
    if (path === null) return;
    let stopped = false;
    let timer: number | undefined;
    const ask = async (): Promise<void> => {
      const change = await call<Data>("GET", path).then(
        (data) => ({ data, at: Date.now(), failure: null }),
        (error) => ({ failure: { reached: error instanceof Refusal, message: messageOf(error) } }),
      );
      if (stopped) return;
      setFeed((known) => ({ ...known, ...change }));
      timer = window.setTimeout(ask, restMs);
    };
    void ask();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [path, generation]);
  return feed;
}
