// The GPU for the tests that need one, or the reason to skip them.
import { createQueue } from '../../index.ts';

const opened = await createQueue({ device: 'cuda' }).catch((error) => {
  if (/^no (NVIDIA driver|CUDA device)|^koffi is not installed/.test(error.message)) return error;
  throw error;
});

export const skip = opened instanceof Error && opened.message;
export const gpu = skip ? undefined : opened;
