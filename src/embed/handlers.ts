import type { Type } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';

export type HostModule = ModulesContainer extends Map<string, infer Module> ? Module : never;

const TRACKED_EVENTS = 'rollcall:tracked-events';

/** What Nest's decorators note on a method. The keys are spelled out, since their packages are not Rollcall's. */
const MARKS = {
  route: ['method'],
  field: ['graphql:resolve_property'],
  operation: ['graphql:resolver_type', 'graphql:resolve_reference'],
  message: ['websockets:message_mapping', 'microservices:pattern'],
};

/** A `field` is a GraphQL resolver below the root. A `message` comes to a gateway or a microservice. */
export type HandlerKind = keyof typeof MARKS;

export interface Method {
  name: string;
  body: object;
  /** Undefined for a method that is no handler. */
  kind?: HandlerKind;
}

/** A controller or a provider of the application. */
export interface HostClass {
  type: Type;
  methods: Method[];
}

/** It does not wait for instances, since gateways and microservices bind their handlers before any hook of a module runs. */
export function classesOf(modules: Iterable<HostModule>): HostClass[] {
  return [...modules]
    .flatMap(({ controllers, providers }) => [...controllers.values(), ...providers.values()])
    .flatMap(({ token, metatype, inject, instance }) => {
      // With `inject`, the metatype is a factory, and only what that makes can tell its class.
      const made = instance as object | null | undefined;
      const type = (inject || !metatype ? (made?.constructor ?? token) : metatype) as Type;
      return typeof type === 'function' ? [{ type, methods: methodsOf(type) }] : [];
    });
}

export function kindOf(method: object): HandlerKind | undefined {
  const has = (key: string): boolean => Reflect.hasMetadata(key, method);
  return (Object.keys(MARKS) as HandlerKind[]).find((kind) => MARKS[kind].some(has));
}

function methodsOf(type: Type): Method[] {
  const methods = new Map<string, Method>();
  let owner = type.prototype as object | null | undefined;
  for (; owner && Object.getPrototypeOf(owner); owner = Object.getPrototypeOf(owner) as object) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      if (typeof value !== 'function' || name === 'constructor' || methods.has(name)) continue;
      methods.set(name, { name, body: value as object, kind: kindOf(value as object) });
    }
  }
  return [...methods.values()];
}

/** The events that `@TrackEvent` has put on a method or a class. */
export function eventsOf(target: object): string[] | undefined {
  return Reflect.getMetadata(TRACKED_EVENTS, target) as string[] | undefined;
}

/** Nest's `SetMetadata` would keep only the last of several. */
export function addEvent(target: object, event: string): void {
  const others = (Reflect.getOwnMetadata(TRACKED_EVENTS, target) ?? []) as string[];
  Reflect.defineMetadata(TRACKED_EVENTS, [...others, event], target);
}
