// Calls a test job's ports without its key: with text that is no ZeroMQ, with no encryption, and with another key.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { curveKeyPair, Dealer, Push } from 'zeromq';

const { publicKey, secretKey } = curveKeyPair();
const otherKey = { curveServerKey: publicKey, curvePublicKey: publicKey, curveSecretKey: secretKey };
let handshakes = 0;
const sockets = [];

for (const place of process.argv.slice(2)) {
  const [host, port] = place.split(':');
  for (const bytes of [Buffer.from('GET / HTTP/1.1\r\n\r\n'), Buffer.alloc(4096), Buffer.alloc(4096, 0xff)]) {
    const plain = connect(Number(port), host).resume();
    await once(plain.end(bytes), 'close').catch(() => {});
  }
  for (const Kind of [Dealer, Push]) {
    for (const options of [{}, otherKey]) {
      const socket = new Kind({ linger: 0, ...options });
      socket.events.on('handshake', () => handshakes++);
      socket.connect(`tcp://${place}`);
      await socket.send('no frame of the job');
      sockets.push(socket);
    }
  }
}
await sleep(1000);
for (const socket of sockets) socket.close();
console.log(`handshakes: ${handshakes}`);
