import { CountOutput, ListOutput, TextOutput } from '../../operations/output.decorators';

export class EventStorage {
  @TextOutput("The event's name.")
  name!: string;

  @CountOutput('How many days are stored.')
  days!: number;

  @CountOutput('How many of those days are packed, in whole or in part.')
  packedDays!: number;

  @CountOutput('The size of its days, its summaries and its users of dropped days.')
  bytes!: number;
}

class TraitStorage {
  @TextOutput("The trait's name.")
  name!: string;

  @CountOutput("The size of its users' values.")
  bytes!: number;
}

export class Storage {
  @ListOutput(EventStorage, 'The events, by name.')
  events!: EventStorage[];

  @ListOutput(TraitStorage, 'The traits, by name.')
  traits!: TraitStorage[];

  @CountOutput("Redis's `used_memory`, summed over the masters. It includes other programs' keys.")
  usedBytes!: number;

  @CountOutput("Redis's `maxmemory`, summed over the masters; null if one of them has no limit.", {
    nullable: true,
  })
  maxBytes!: number | null;
}
