import {
  type CallHandler,
  type CanActivate,
  type ExecutionContext,
  Global,
  Inject,
  Logger,
  Module,
  type NestInterceptor,
  type OnModuleInit,
  Optional,
} from '@nestjs/common';
import type { NestContainer } from '@nestjs/core';
import { type Observable, tap } from 'rxjs';
import { classesOf, eventsOf, type HostClass, kindOf, type Method } from './handlers';
import type { Tracker } from './tracker';
import { untrackedIn } from './untracked';

// Tracks the handlers that are no HTTP routes: those of GraphQL resolvers, gateways and microservices.

/** Where `@UseGuards` and `@UseInterceptors` keep their lists. */
const GUARDS = '__guards__';
const INTERCEPTORS = '__interceptors__';

type Fields = Partial<Record<string, unknown>>;

/** Serves one application. */
export class CallTracking implements OnModuleInit {
  /** One for each `RollcallModule` that has `track`. */
  private readonly trackers: Tracker[] = [];
  /** The interceptor may stand in several places of a call's chain, and the outermost one counts. */
  private readonly intercepted = new WeakSet<ExecutionContext>();

  constructor(private readonly application: NestContainer) {}

  add(tracker: Tracker): void {
    if (this.trackers.length === 0) this.attach();
    this.trackers.push(tracker);
  }

  /** Logs the handlers that cannot be tracked. */
  onModuleInit(): void {
    const modules = [...this.application.getModules().values()];
    for (const line of untrackedIn(modules, this.trackers.length > 0)) new Logger('Rollcall').warn(line);
  }

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const type = context.getType<string>();
    if (type === 'http' || this.intercepted.has(context)) return next.handle();
    this.intercepted.add(context);
    const [kind, ownEvents] = [kindOf(context.getHandler()), eventsOf(context.getHandler())];
    if (!kind || (kind === 'field' && !ownEvents)) return next.handle();

    // GraphQL makes this object anew for each request, while the context may be a whole connection's.
    const execution =
      type === 'graphql' ? (context.getArgs<Fields[]>().at(-1)!.variableValues as object) : undefined;
    const caller = { requests: () => requestsOf(context), context, execution };
    const recorders = this.trackers.map((tracker) => tracker.begin(caller));
    const events = ownEvents ?? eventsOf(context.getClass());
    if (!events) return next.handle();
    return onSuccess(next.handle(), () => recorders.forEach((record) => record(events)));
  }

  /**
   * Puts an interceptor ahead of all others of each such handler, to see its answers and failures as the caller does.
   * A global one alone would slow every route, and reach neither a hybrid application's microservices nor Nest 10's gateways.
   */
  private attach(): void {
    const interceptor = new CallInterceptor(this);
    let hasCalls = false;
    for (const module of this.application.getModules().values()) {
      const classes = classesOf([module]).filter(({ methods }) => methods.some(isCall));
      if (classes.length === 0) continue;
      module.addInjectable({ provide: CallInterceptor, useValue: interceptor }, 'interceptor');
      classes.forEach(precedeOwnEnhancers);
      hasCalls = true;
    }
    if (hasCalls) precedeGlobalEnhancers(this.application, interceptor);
  }
}

/**
 * What a class with such handlers lists among its interceptors. The list outlives its application, so in the next
 * one with that class, as in a test, Nest makes the instance itself.
 */
class CallInterceptor implements NestInterceptor {
  constructor(@Optional() @Inject(CallTracking) private readonly tracking?: CallTracking) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    return this.tracking?.intercept(context, next) ?? next.handle();
  }
}

/**
 * `ModulesContainer` cannot be injected, since a host on another version of Nest provides another class of that name.
 * But Nest calls a factory as a method of its provider, which knows its module.
 */
function trackingOfHost(this: { host: { container: NestContainer } }): CallTracking {
  return new CallTracking(this.host.container);
}

/** An application has one, however many `RollcallModule`s import it. */
@Global()
@Module({ providers: [{ provide: CallTracking, useFactory: trackingOfHost }], exports: [CallTracking] })
export class CallTrackingModule {}

/** Calls back when the replies end without an error, or their reader leaves after the first. */
function onSuccess(replies: Observable<unknown>, then: () => void): Observable<unknown> {
  let isGood: boolean | undefined;
  return replies.pipe(
    tap({
      // GraphQL takes an error that is returned as one that is thrown.
      next: (reply) => (isGood = !(reply instanceof Error)),
      complete: () => isGood !== false && then(),
      unsubscribe: () => isGood && then(),
    }),
  );
}

/** The objects on which guards put their user. */
function requestsOf(context: ExecutionContext): unknown[] {
  return [...new Set(placesOf(context))].filter((place) => typeof place === 'object' && place !== null);
}

function placesOf(context: ExecutionContext): unknown[] {
  const args = context.getArgs<(Fields | undefined)[]>();
  if (context.getType() === 'rpc') return [args[1], addedByGuards(args[0])];
  if (context.getType() === 'ws') {
    const [socket, payload] = args;
    return [socket, socket?.data, socket?.handshake, socket?.request, addedByGuards(payload)];
  }
  const graphql = args.at(-2) ?? {};
  const request = (graphql.req ?? graphql.request) as Fields | undefined;
  // A subscription's connection keeps what is known of it in `extra`.
  return [request, graphql, request?.extra, graphql.extra];
}

/** Each message's payload as it arrived. A `user` that the sender put there proves nothing, and may be somebody else. */
const asSent = new WeakMap<object, Fields>();

/** Runs before an application's own guards, and lets every call in. */
const payloadWitness: CanActivate = {
  canActivate(context) {
    if (context.getType() !== 'rpc' && context.getType() !== 'ws') return true;
    const payload = context.getArgByIndex<unknown>(context.getType() === 'rpc' ? 0 : 1);
    if (isRecord(payload) && !asSent.has(payload)) asSent.set(payload, { ...payload });
    return true;
  },
};

/** A buffer or a list would be slow to copy, and is no place for a user. */
function isRecord(value: unknown): value is Fields {
  return Object.prototype.toString.call(value) === '[object Object]';
}

function addedByGuards(payload: Fields | undefined): Fields | undefined {
  const sent = payload && asSent.get(payload);
  return sent && Object.fromEntries(Object.entries(payload).filter(([name, value]) => value !== sent[name]));
}

const isCall = ({ kind }: Method): boolean => kind !== undefined && kind !== 'route';

function precedeOwnEnhancers({ type, methods }: HostClass): void {
  const calls = methods.filter(isCall);
  // On the class, it would slow routes that have no interceptor yet.
  const sparesRoutes =
    methods.some(({ kind }) => kind === 'route') && !Reflect.hasMetadata(INTERCEPTORS, type);
  const bodies = calls.map(({ body }) => body);
  for (const target of sparesRoutes ? bodies : [type]) putFirst(CallInterceptor, INTERCEPTORS, target);

  if (!calls.some(({ kind }) => kind === 'message')) return;
  for (const target of [type, ...bodies]) {
    if (Reflect.hasMetadata(GUARDS, target)) putFirst(payloadWitness, GUARDS, target);
  }
}

/** The global guards and interceptors are not all known yet, and routes without any must not get one. */
function precedeGlobalEnhancers(application: NestContainer, interceptor: NestInterceptor): void {
  const config = application.applicationConfig!;
  const aheadOf = <Enhancer>(own: Enhancer, others: Enhancer[], scoped: unknown[]): Enhancer[] =>
    others.length + scoped.length > 0 ? [own, ...others] : [];
  const [guards, interceptors] = [
    config.getGlobalGuards.bind(config),
    config.getGlobalInterceptors.bind(config),
  ];
  config.getGlobalGuards = () => aheadOf(payloadWitness, guards(), config.getGlobalRequestGuards());
  config.getGlobalInterceptors = () =>
    aheadOf(interceptor, interceptors(), config.getGlobalRequestInterceptors());
}

function putFirst(enhancer: object, list: string, target: object): void {
  const others = (Reflect.getMetadata(list, target) ?? []) as object[];
  if (!others.includes(enhancer)) Reflect.defineMetadata(list, [enhancer, ...others], target);
}
