import { maxHeaderSize, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';

type Refusal = [statusCode: number, message: string];

const MALFORMED: Refusal = [
  400,
  'The request is not valid HTTP; percent-encode spaces and non-ASCII text in the URL, and use http://',
];

const REFUSALS: Record<string, Refusal | undefined> = {
  HPE_HEADER_OVERFLOW: [431, `The URL and headers are past the limit of ${maxHeaderSize / 1024} KiB`],
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'The headers did not arrive in time; send the request again'],
};

/** Answers what Node's parser refused, and so never became a request. Fastify would say "Client Error". */
export function refuseMalformedHttp({ code }: { code: string }, socket: Socket): void {
  if (socket.writable) {
    const [statusCode, message] = REFUSALS[code] ?? MALFORMED;
    const error = STATUS_CODES[statusCode]!;
    const body = JSON.stringify({ statusCode, error, message });
    const headers = `Content-Type: application/json\r\nContent-Length: ${body.length}\r\nConnection: close`;
    socket.write(`HTTP/1.1 ${statusCode} ${error}\r\n${headers}\r\n\r\n${body}`);
  }
  socket.destroy();
}
