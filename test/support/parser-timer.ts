// After a long reply, the parser of ioredis shrinks its buffer on a timer for some seconds, and offers
// no way to stop it. Jest would take that timer for a leak; every other one still counts as such.
const { setInterval: startInterval } = globalThis;

globalThis.setInterval = (callback, ...rest) => {
  const timer = startInterval(callback, ...rest);
  return callback.name === 'decreaseBufferPool' ? timer.unref() : timer;
};
