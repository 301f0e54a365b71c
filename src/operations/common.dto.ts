import { DayInput, EventInput, UserIdInput } from './input.decorators';

export class EventQuery {
  @EventInput()
  event?: string;
}

export class UserPath {
  @UserIdInput()
  id!: string | number;
}

export class UserDayPath extends UserPath {
  @DayInput({ description: 'The day.', required: true, example: 'today' })
  day!: string;
}
