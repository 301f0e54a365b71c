import { join } from 'node:path';
import { Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyReply } from 'fastify';

// The same folder from src and from dist.
const FILES = join(__dirname, '../../dist/dashboard/public');

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** Serves the dashboard's files at `/`. They hold no data, and so need no key. */
@Module({})
export class DashboardModule implements OnModuleInit {
  constructor(private readonly host: HttpAdapterHost) {}

  onModuleInit(): void {
    this.host.httpAdapter.useStaticAssets({
      root: FILES,
      setHeaders: (reply: FastifyReply) =>
        void reply.header('Content-Security-Policy', CONTENT_SECURITY_POLICY),
    });
  }
}
