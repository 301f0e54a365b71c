import { classesOf, eventsOf, type HostClass, type HostModule, type Method } from './handlers';

/** A line for each place in an application where tracking was asked for, and may not happen. */
export function untrackedIn(modules: HostModule[], hasTrack: boolean): string[] {
  const interceptsFields = modules.some(({ providers }) => {
    const options = providers.get('GqlModuleOptions')?.instance as
      { fieldResolverEnhancers?: string[] } | undefined;
    return options?.fieldResolverEnhancers?.includes('interceptors');
  });

  function obstacleOf({ body, kind }: Method): string | undefined {
    if (!kind) return "it is no route, resolver or message handler; call Rollcall's track there";
    if (kind === 'field' && !interceptsFields) {
      return "a field resolver needs fieldResolverEnhancers: ['interceptors'] in GraphQLModule's options";
    }
    const status = Reflect.getMetadata('__httpCode__', body) as number;
    return kind === 'route' && status >= 400 ? `its @HttpCode is ${status}` : undefined;
  }

  function linesOf({ type, methods }: HostClass): string[] {
    const marked = methods.filter(({ body }) => eventsOf(body));
    const line = (place: string, why?: string): string[] =>
      why ? [`@TrackEvent on ${place} records nothing: ${why}`] : [];
    if (!hasTrack) {
      return marked.length > 0 || eventsOf(type) ? line(type.name, 'RollcallModule has no track option') : [];
    }
    // Nest 10 finds a resolver's interceptors by its class, and a factory's class is known too late for any version.
    const isResolver = methods.some(({ kind }) => kind === 'operation');
    if (isResolver && !modules.some(({ providers }) => providers.has(type))) {
      return [`${type.name} may go untracked: provide a resolver as its own class, not under another name`];
    }
    const lacksHandlers = eventsOf(type) && methods.every(({ kind }) => !kind || kind === 'field');
    return [
      ...(lacksHandlers
        ? line(type.name, 'it has no route, query, mutation, subscription or message handler')
        : []),
      ...marked.flatMap((method) => line(`${type.name}.${method.name}`, obstacleOf(method))),
    ];
  }

  return [...new Set(classesOf(modules).flatMap(linesOf))];
}
