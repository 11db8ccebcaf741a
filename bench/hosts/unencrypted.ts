// Our worker with CURVE taken off the ranks' sockets. tsmpi has no such option: this only shows what it costs.
import { Dealer, Pair, Pull, Push, Router } from 'zeromq';

for (const { prototype } of [Dealer, Pair, Pull, Push, Router]) {
  for (const option of ['curveServer', 'curveServerKey', 'curvePublicKey', 'curveSecretKey']) {
    Object.defineProperty(prototype, option, { set() {} });
  }
}
await import('../communication/arrays.ts');
