import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP proxy that can be cut, or go silent. Connections from before or during the silence stay open and dead for good. */
export async function startProxy(targetPort) {
  const sockets = new Set();
  let silent = false;
  let isCut = false;
  const keep = (socket) => {
    sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  };
  const server = createServer((client) => {
    if (isCut) return void client.destroy();
    keep(client);
    if (!silent) client.pipe(keep(connect(targetPort, '127.0.0.1'))).pipe(client);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    port: server.address().port,
    isUp: () => !silent && !isCut,
    silence() {
      silent = true;
      for (const socket of sockets) socket.unpipe().resume();
    },
    /** As if the server were killed. */
    cut() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    restore: () => (silent = isCut = false),
    /** For a server that has come back on another port. */
    moveTo: (port) => (targetPort = port),
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
