import { sign } from '@octokit/webhooks-methods';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { github } from '../../providers/index.js';
import { inflate } from '../../src/requests/inflate.js';
import { SECRET, signedHeaders, startGateway } from '../support/gateway.js';
import { openRequest, postChunked } from '../support/raw-http.js';
import { answerOf, jsonOfSize, startPay, startRecording, untilState } from '../support/pay.js';

test.for([1000, 200_000])('a cap of %i bytes is exact, with and without Content-Length', async (cap) => {
  const gateway = await startPay({ maxBodySize: cap });
  const chunked = (body) => postChunked(`${gateway.url}/hooks/pay`, body, signedHeaders(body));
  for (const send of [(body) => gateway.send('pay', body), chunked]) {
    expect((await send(jsonOfSize(cap))).status).toBe(200);
    expect(await answerOf(send(jsonOfSize(cap + 1)))).toEqual([413, 'too_large']);
  }
  const prefix = Buffer.from(jsonOfSize(cap + 1)).subarray(0, 64 * 1024);
  const kept = (await gateway.rejects()).map(({ reason, body }) => [reason, body.equals(prefix)]);
  expect(kept).toEqual(Array(2).fill(['too_large', true]));
});

test('a sender that announces too much is refused before it sends any', async () => {
  const gateway = await startPay();
  const { status } = await openRequest(`${gateway.url}/hooks/pay`, { 'content-length': 2 ** 40 });
  expect(await status).toBe(413);
});

test('gzip is inflated, whether it was signed before or after', async () => {
  const gateway = await startRecording();
  const [plain, zipped] = [Buffer.from('{"id":"e4"}'), gzipSync('{"id":"e4"}')];
  for (const signed of [plain, zipped]) {
    const headers = { ...signedHeaders(signed), 'content-encoding': 'gzip' };
    expect((await gateway.post('pay', { body: zipped, headers })).status).toBe(200);
  }
  await untilState(gateway, 'processed', 2);
  expect(gateway.handled).toMatchObject(Array(2).fill({ payload: { id: 'e4' }, rawBody: plain }));
});

test('gzip that inflates past the cap is refused', async () => {
  const gateway = await startPay({ maxBodySize: '1mb' });
  const headers = { 'content-encoding': 'gzip' };
  const bomb = gzipSync(Buffer.alloc(50 * 2 ** 20));
  expect(await answerOf(gateway.send('pay', bomb, { headers }))).toEqual([413, 'too_large']);
});

test('a small gzip body does not wait behind ones that inflate to the cap', async () => {
  const bomb = gzipSync(Buffer.alloc(2 ** 20));
  const bombs = Array.from({ length: 512 }, () => inflate(bomb, 300_000));
  expect(String(await inflate(gzipSync('{}'), 300_000))).toBe('{}');
  expect(new Set(await Promise.all(bombs))).toEqual(new Set(['too_large']));
});

test('a body can come a byte at a time, up to a number of pieces', async () => {
  const gateway = await startPay();
  async function sendByteByByte(body) {
    const headers = { ...signedHeaders(body), 'transfer-encoding': 'chunked' };
    const { socket, status } = await openRequest(`${gateway.url}/hooks/pay`, headers);
    socket.write(`${body.replace(/./g, '1\r\n$&\r\n')}0\r\n\r\n`);
    return status.finally(() => socket.destroy());
  }
  expect(await sendByteByByte(jsonOfSize(5000))).toBe(200);
  expect(await sendByteByByte(jsonOfSize(20_000))).toBeUndefined();
  await expect.poll(() => gateway.rejects()).toMatchObject([{ detail: 'the body came in too many pieces' }]);
});

test('a flood of tiny chunks cuts their allowance, and ordinary bodies still arrive whole', async () => {
  const gateway = await startPay();
  const url = `${gateway.url}/hooks/pay`;
  const lines = JSON.stringify(
    { id: 'lines', items: Array.from({ length: 100_000 }, (_, at) => at) },
    null,
    1,
  );
  const begun = await openRequest(url, { ...signedHeaders(lines), 'content-length': lines.length });
  begun.socket.write(lines.slice(0, 1000));

  async function sendChunks(count) {
    const { socket, status } = await openRequest(url, { 'transfer-encoding': 'chunked' });
    socket.write(`${'1\r\nx\r\n'.repeat(count)}0\r\n\r\n`);
    return status.finally(() => socket.destroy());
  }
  expect(await sendChunks(1000)).toBeDefined();
  // A flood is a rate, which a busy machine would not reach.
  const stopped = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  await Promise.all(Array(40).fill(9000).map(sendChunks));
  expect(await sendChunks(1000)).toBeUndefined();

  begun.socket.write(lines.slice(1000));
  expect(await begun.status.finally(() => begun.socket.destroy())).toBe(200);
  expect((await postChunked(url, lines, signedHeaders(lines))).status).toBe(200);
  stopped.mockRestore();
});

test('when small stalled uploads fill their room, the oldest gives way', async () => {
  const gateway = await startPay();
  const stalled = [];
  while (stalled.length < 520) {
    const upload = await openRequest(`${gateway.url}/hooks/pay`, { 'content-length': 65_536 });
    upload.socket.write(Buffer.alloc(65_535));
    stalled.push(upload);
  }
  expect(await stalled[0].status).toBe(503);
  expect((await postChunked(`${gateway.url}/hooks/pay`, '{}', signedHeaders('{}'))).status).toBe(200);
  for (const { socket } of stalled) socket.destroy();
});

test('a sender that hangs up leaves what came on record', async () => {
  const gateway = await startPay();
  const { socket } = await openRequest(`${gateway.url}/hooks/pay`, { 'content-length': 100 });
  socket.end('{"half":');
  const kept = { reason: 'incomplete', truncated: true, body: Buffer.from('{"half":') };
  await expect.poll(() => gateway.rejects()).toMatchObject([kept]);
});

test('a sender that stalls is cut off, and holds up no other', async () => {
  const gateway = await startPay();
  const { socket, status } = await openRequest(`${gateway.url}/hooks/pay`, { 'content-length': 100 });
  socket.write('{');
  expect((await gateway.send('pay')).status).toBe(200);
  expect(await status).toBe(400);
  expect(await gateway.rejects()).toMatchObject([
    { reason: 'incomplete', detail: 'the sender was too slow' },
  ]);
});

test('stalled uploads that fill the room for bodies give way to a genuine one', async () => {
  const gateway = await startPay({ maxBodySize: '25mb' });
  const stalled = [];
  for (let count = 0; count < 4; count++) {
    const upload = await openRequest(`${gateway.url}/hooks/pay`, { 'content-length': 20 * 2 ** 20 });
    await new Promise((written) => upload.socket.write(Buffer.alloc(16 * 2 ** 20 - 1024), written));
    stalled.push(upload);
  }
  expect((await gateway.send('pay', jsonOfSize(8 * 2 ** 20))).status).toBe(200);
  expect(await Promise.race(stalled.map(({ status }) => status))).toBe(503);
  for (const { socket } of stalled) socket.destroy();
});

test('a 25 MB GitHub push is stored and handled whole', async () => {
  const handled = [];
  const code = github({ secrets: [SECRET], handlers: { push: (event) => void handled.push(event) } });
  const gateway = await startGateway({ sources: { code } });
  const body = jsonOfSize(25 * 2 ** 20);
  const headers = {
    'content-type': 'application/json',
    'x-github-event': 'push',
    'x-github-delivery': 'd1',
    'x-hub-signature-256': await sign(SECRET, body),
  };
  for (let count = 0; count < 2; count++)
    expect((await gateway.post('code', { body, headers })).status).toBe(200);
  await untilState(gateway, 'processed');
  expect(handled.map(({ rawBody }) => rawBody.equals(Buffer.from(body)))).toEqual([true]);
  expect(handled[0].payload.pad).toHaveLength(body.length - 10);
  expect(await gateway.collection('bodies').distinct('bodyId')).toHaveLength(1);
});
