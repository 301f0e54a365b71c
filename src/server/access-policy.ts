import { createHash, timingSafeEqual } from 'node:crypto';
import { ForbiddenException, UnauthorizedException } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { hasAccessKeys, isLoopback, type Role, type Settings } from '../config/settings';
import { quoted, SetupError } from '../errors';

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];

// Keys are compared by their hashes, so that the time taken does not reveal a key's length.
const digestOf = (key: string): Buffer => createHash('sha256').update(key).digest();

/** Decides who may call what: by key, or with none set, by where the request comes from. */
export class AccessPolicy {
  private readonly keys: { role: Role; digest: Buffer }[];

  constructor(private readonly settings: Settings) {
    checkExposure(settings);
    this.keys = (['read', 'write', 'admin'] as const).flatMap((role) =>
      settings.accessKeys[role].map((key) => ({ role, digest: digestOf(key) })),
    );
  }

  check(request: FastifyRequest): void {
    const role = request.routeOptions.config.endpoint?.role ?? 'public';
    if (this.keys.length === 0) this.checkLocal(request);
    else if (role !== 'public') this.checkKey(keyOf(request), role);
  }

  private checkKey(key: string | undefined, needed: Role): void {
    if (key === undefined) throw new UnauthorizedException('Send a key, as "Authorization: Bearer KEY"');
    const digest = digestOf(key);
    const roles = this.keys.filter((known) => timingSafeEqual(known.digest, digest)).map(({ role }) => role);
    if (roles.length === 0) throw new UnauthorizedException('The key in the Authorization header is unknown');
    if (!roles.includes(needed) && !roles.includes('admin')) {
      throw new ForbiddenException(`This route needs a key with the role ${needed}`);
    }
  }

  /** Keeps out web pages, which can reach loopback with a form, or with a host name that resolves to it. */
  private checkLocal({ hostname, host, method, headers }: FastifyRequest): void {
    if (!isLoopback(hostname)) {
      throw new ForbiddenException(
        `Host must be localhost, not ${quoted(host)}; set ADMIN_KEYS to serve other names`,
      );
    }
    if (SAFE_METHODS.includes(method)) return;
    const { origin } = headers;
    const isAllowed =
      origin === undefined
        ? headers['sec-fetch-site'] !== 'cross-site'
        : URL.parse(origin)?.host === host || this.settings.corsOrigins.includes(origin);
    if (!isAllowed) {
      throw new ForbiddenException(`Origin ${quoted(origin ?? 'of another site')} is not in CORS_ORIGINS`);
    }
  }
}

function keyOf({ headers: { authorization = '' }, routeOptions }: FastifyRequest): string | undefined {
  const basic = routeOptions.config.endpoint?.servesTrackers && /^Basic +(\S+)$/i.exec(authorization)?.[1];
  // Trackers send the key as the user, with an empty password.
  if (basic) return Buffer.from(basic, 'base64').toString().replace(/:$/, '');
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1];
}

export function checkExposure(settings: Settings): void {
  if (hasAccessKeys(settings) || isLoopback(settings.host)) return;
  throw new SetupError(`HOST=${settings.host} would let the network in without a key; set ADMIN_KEYS first`);
}
