import { LIMITS } from '../../../config/limits';
import { CountInput, Input } from '../../../operations/input.decorators';
import { ASKED_EVENT } from '../../question.dto';
import { DEFAULT_FUNNEL_DAYS } from '../funnel';

export const StepsInput = (): PropertyDecorator =>
  Input(
    {
      rule: `2 to ${LIMITS.funnelSteps} different events (in a URL, repeat the parameter), each ${ASKED_EVENT.rule}`,
      isValid: (value) =>
        Array.isArray(value) &&
        value.length >= 2 &&
        value.length <= LIMITS.funnelSteps &&
        value.every(ASKED_EVENT.isValid) &&
        new Set(value).size === value.length,
      isList: true,
      schema: { type: 'array', items: ASKED_EVENT.schema, minItems: 2, maxItems: LIMITS.funnelSteps },
    },
    {
      description: 'The events, in order. Each must come on the day of the one before it, or later.',
      required: true,
      example: ['signup', 'purchase'],
    },
  );

export const WithinInput = (): PropertyDecorator =>
  CountInput(LIMITS.countedDays, {
    description: `The days that a user has for all steps, the day of entry included. Default: ${DEFAULT_FUNNEL_DAYS}.`,
  });
