// Waits in each of JavaScript's ways for as many milliseconds as `length` says, and prints whether each took that long.

/** @param {number} length */
export async function run(length) {
  /** @type {Record<string, () => unknown>} */
  const waits = {
    timeout: () => new Promise((done) => setTimeout(done, length)),
    interval: () =>
      new Promise((done) => {
        let left = 2;
        const timer = setInterval(() => --left || done(clearInterval(timer)), length / 2);
      }),
    atomics: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, length),
  };
  for (const [name, wait] of Object.entries(waits)) {
    const began = Date.now();
    await wait();
    const late = Date.now() - began - length;
    console.log(`${name} ${late > -20 && late < 600_000}`);
  }
}
