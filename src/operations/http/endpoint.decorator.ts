import { applyDecorators, HttpCode, type Type } from '@nestjs/common';
import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { Role } from '../../config/settings';
import { ErrorReply } from '../output.decorators';
import { ApiBearerAuth, ApiExtension, ApiOperation, ApiResponse, type ApiResponseOptions } from './swagger';

/** What the request hooks know of a route. Swagger UI and the dashboard's files have none of it. */
export interface EndpointConfig {
  role: Role | 'public';
  takesQuery: boolean;
  takesBody: boolean;
  takesFile: boolean;
  servesTrackers: boolean;
}

declare module 'fastify' {
  interface FastifyContextConfig {
    endpoint?: EndpointConfig;
  }
}

interface EndpointOptions {
  role: Role | 'public';
  summary: string;
  description?: string;
  /** Whether the handler reads the body as a stream, with `@Uploaded()`. */
  takesFile?: boolean;
  /** Whether the key and the body may come as Segment's and RudderStack's libraries send them. */
  servesTrackers?: boolean;
  /** The reply's class, or its full description. Without one, the reply is 204. */
  reply?: Type | ApiResponseOptions;
}

const ERRORS = {
  400: 'Bad input. The message names the field and the fix.',
  401: 'The key is missing or unknown.',
  403: 'The key lacks the role; or, with no keys set, the request comes from another site.',
  404: 'There is nothing of that name.',
  409: "What Redis holds stands in the way, such as another program's data.",
  412: '`ifVersion` does not hold, so nothing was changed. The message says what happened.',
  413: 'Past a size limit, which the message names.',
  415: 'The body has another Content-Type.',
  503: 'Redis is away or full, or the service is overloaded. Try again after `Retry-After` seconds.',
} as const;

const RETRY_AFTER = { 'Retry-After': { description: 'Seconds to wait.', schema: { type: 'integer' } } };

/** Says who may call a route and what it answers, to the access check and to OpenAPI alike. */
export function Endpoint({
  role,
  summary,
  description,
  takesFile = false,
  servesTrackers = false,
  reply,
}: EndpointOptions): MethodDecorator {
  return (target, method, descriptor) => {
    const parameters = Object.keys(
      (Reflect.getMetadata(ROUTE_ARGS_METADATA, target.constructor, method) as object | undefined) ?? {},
    );
    const takes = (type: RouteParamtypes): boolean => parameters.some((key) => key.startsWith(`${type}:`));
    const takesBody = takes(RouteParamtypes.BODY) || takesFile;
    const endpoint: EndpointConfig = {
      role,
      takesQuery: takes(RouteParamtypes.QUERY),
      takesBody,
      takesFile,
      servesTrackers,
    };

    const status = reply ? 200 : 204;
    const success = typeof reply === 'function' ? { type: reply } : reply;
    const errors =
      role === 'public'
        ? []
        : ([400, 401, 403, 409, ...(takesBody ? ([413, 415] as const) : []), 503] as const);
    applyDecorators(
      RouteConfig({ endpoint }),
      HttpCode(status),
      ApiOperation({ summary, description }),
      ApiExtension('x-role', role),
      role === 'public' ? ApiOperation({ summary, security: [] }) : ApiBearerAuth(),
      ApiResponse({ description: reply ? 'The answer.' : 'Done.', ...success, status }),
      ...errors.map(ErrorResponse),
    )(target, method, descriptor);
  };
}

export function ErrorResponse(status: keyof typeof ERRORS): MethodDecorator {
  return ApiResponse({
    status,
    description: ERRORS[status],
    type: ErrorReply,
    headers: status === 503 ? RETRY_AFTER : undefined,
  });
}
