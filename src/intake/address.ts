import type { Request } from 'express';

/** Some proxies add the port, which would give each connection a limit of its own. */
export function addressOf(request: Request): string {
  const address =
    (request.headers['x-forwarded-for'] ? request.ip : request.socket.remoteAddress) ?? 'unknown';
  const bare = /^(?:::ffff:)?(\d+\.\d+\.\d+\.\d+)(?::\d+)?$|^\[(.+)\](?::\d+)?$/i.exec(address);
  return bare?.[1] ?? bare?.[2] ?? address.slice(0, 64);
}
