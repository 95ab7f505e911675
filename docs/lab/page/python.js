// Python, as the page sees it: start it, send it one request at a time, and stop it.

export class Stopped extends Error {}

// A page opened from disk may not fetch, so the archive comes in scripts, as base64.
function loadPiece(name) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = name;
    script.onload = () => {
      const text = atob(script.piece);
      const bytes = new Uint8Array(text.length);
      for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
      script.remove();
      resolve(bytes);
    };
    script.onerror = () => reject(new Error(`the site's file lab/${name} did not load`));
    document.head.append(script);
  });
}

export class Python {
  #archive;
  #worker;
  #started;
  #abort = () => {};

  /** `onProgress` is given {status, progress} while Python starts; progress ends at 1. */
  constructor(onProgress) {
    this.onProgress = onProgress;
  }

  /** Resolves once Python can take a request. After a failure, the next call tries again. */
  start() {
    this.#started ??= this.#boot().catch((error) => {
      this.#end();
      throw new Error(
        `Python could not start: ${error.message}.\n\nThe lab needs a recent browser, with ` +
          "WebAssembly and workers allowed. If you opened the site from disk and your browser " +
          "forbids them there, download your answers, run `python -m http.server` in the site's " +
          "folder, and open the address that it prints.",
      );
    });
    return this.#started;
  }

  async #boot() {
    let loaded = 0;
    const load = async (name) => {
      const piece = await loadPiece(name);
      const progress = (0.5 * ++loaded) / CONTENTS.pieces.length;
      this.onProgress({ status: "Loading Python…", progress });
      return piece;
    };
    if (!window.WebAssembly) throw new Error("this browser has no WebAssembly");
    this.#archive ??= new Blob(await Promise.all(CONTENTS.pieces.map(load)));
    this.onProgress({ status: "Starting Python…", progress: 0.55 });
    // Pyodide needs a module worker. From disk, Chromium starts one only from a data: URL.
    const url = `data:text/javascript,${encodeURIComponent(CONTENTS.worker)}`;
    this.#worker = new Worker(url, { type: "module" });
    await this.#send(new Uint8Array(await this.#archive.arrayBuffer()), this.onProgress);
    this.onProgress({ status: "Python is ready.", progress: 1 });
  }

  #send(message, onEvent) {
    return new Promise((resolve, reject) => {
      this.#worker.onerror = (event) => reject(new Error(event.message ?? "its worker failed"));
      this.#worker.onmessage = ({ data }) => {
        if (data.done) resolve();
        else if (data.crash) reject(new Error(data.crash));
        else onEvent(data);
      };
      this.#worker.postMessage(message);
    });
  }

  #end() {
    if (this.#worker) this.#worker.onmessage = null;
    this.#worker?.terminate();
    this.#worker = this.#started = undefined;
  }

  /** Run one of backend/actions.py's actions on the learner's files. Rejects with Stopped if stopped. */
  async request(action, options, files, onEvent) {
    const stopped = new Promise((_, reject) => (this.#abort = () => reject(new Stopped())));
    await Promise.race([this.start(), stopped]);
    try {
      await Promise.race([this.#send(JSON.stringify([action, options, files]), onEvent), stopped]);
    } catch (error) {
      // Running code can be stopped only with its worker. The page has all that must be kept.
      this.#end();
      this.start().catch(() => {}); // the next request tries again, and reports the failure
      if (error instanceof Stopped) throw error;
      throw new Error(`Python crashed, and starts again. Is there an endless recursion?\n${error}`);
    }
  }

  stop() {
    this.#abort();
  }
}
