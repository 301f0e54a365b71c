import { createHash, timingSafeEqual } from 'node:crypto';
import { ForbiddenException, UnauthorizedException } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { hasAccessKeys, isLoopback, type Role, type Settings } from '../config/settings';
import { quoted, SetupError } from '../errors';
import { servesTrackers } from './tracker-paths';

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];
const STRONGEST_FIRST = ['admin', 'write', 'read'] as const;
const SEND_A_KEY = 'Send a key, as "Authorization: Bearer KEY"';

// Keys are compared by their hashes, so that the time taken does not reveal a key's length.
const digestOf = (key: string): Buffer => createHash('sha256').update(key).digest();

/** Decides who may call what: by key, or with none set, by where the request comes from. */
export class AccessPolicy {
  private readonly keys: { role: Role; digest: Buffer }[];

  constructor(private readonly settings: Settings) {
    checkExposure(settings);
    this.keys = STRONGEST_FIRST.flatMap((role) =>
      settings.accessKeys[role].map((key) => ({ role, digest: digestOf(key) })),
    );
  }

  /** Returns the caller's role; null if no key was looked at. With no keys set, every caller is an admin. */
  check(request: FastifyRequest): Role | null {
    if (this.keys.length === 0) {
      this.checkLocal(request);
      return 'admin';
    }
    if (roleOf(request) === 'public' || this.awaitsBodyKey(request)) return null;
    const key = keyOf(request);
    if (key === undefined) throw new UnauthorizedException(SEND_A_KEY);
    return this.checkKeys(request, [key], 'The key in the Authorization header');
  }

  /** Whether `check` lets a tracker's request pass for now, to be judged by `checkBodyKeys`. */
  awaitsBodyKey(request: FastifyRequest): boolean {
    return this.keys.length > 0 && servesTrackers(request) && keyOf(request) === undefined;
  }

  /** One of the values must be a key with the route's role. */
  checkBodyKeys(request: FastifyRequest, values: readonly unknown[]): void {
    const keys = values.filter((value) => typeof value === 'string');
    if (keys.length === 0) throw new UnauthorizedException(`${SEND_A_KEY} or as writeKey in the body`);
    this.checkKeys(request, keys, 'The writeKey in the body');
  }

  /** Returns the strongest role of the first known key, since one key may be listed under several. */
  private checkKeys(request: FastifyRequest, keys: readonly string[], subject: string): Role {
    const needed = roleOf(request);
    const roles = keys
      .map(digestOf)
      .flatMap((digest) => this.keys.filter((known) => timingSafeEqual(known.digest, digest)))
      .map(({ role }) => role);
    if (roles.length === 0) throw new UnauthorizedException(`${subject} is unknown`);
    if (!roles.some((role) => role === needed || role === 'admin')) {
      throw new ForbiddenException(`This route needs a key with the role ${needed}`);
    }
    return roles[0]!;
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

function roleOf({ routeOptions }: FastifyRequest): Role | 'public' {
  return routeOptions.config.endpoint?.role ?? 'public';
}

function keyOf(request: FastifyRequest): string | undefined {
  const { authorization = '' } = request.headers;
  const basic = servesTrackers(request) && /^Basic +(\S+)$/i.exec(authorization)?.[1];
  // Trackers send the key as the user, with an empty password.
  if (basic) return Buffer.from(basic, 'base64').toString().replace(/:$/, '');
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1];
}

export function checkExposure(settings: Settings): void {
  if (hasAccessKeys(settings) || isLoopback(settings.host)) return;
  throw new SetupError(`HOST=${settings.host} would let the network in without a key; set ADMIN_KEYS first`);
}
