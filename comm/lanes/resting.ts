// Memory that another core has just read takes three times as long to write as memory that has left that core's
// own cache. So what carries data between ranks is left to rest before it is used again.

/** How much other traffic passes meanwhile. Much more, and the memory would leave the shared cache too. */
export const RESTING_BYTES = 1024 * 1024;
