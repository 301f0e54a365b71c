import type { Type } from '@nestjs/common';
import { resolveRange } from '../../../calendar/range';
import { InputError, quoted } from '../../../errors';
import { checkInput, type Fields } from '../../../operations/input.checker';
import { inputsOf } from '../../../operations/input.decorators';
import { DEFAULT_FUNNEL_DAYS } from '../funnel';
import type { Leaf } from '../leaves';
import { OPERATORS } from '../segment';
import { FunnelSegment, TraitSegment } from '../segment-forms.dto';
import { type Defaults, resolveSelection } from '../selection';
import { Selection } from '../selection.dto';

/** The fields that make an object something other than a selection. */
const OTHER_FORMS = ['trait', 'funnel', 'saved', ...OPERATORS];

export function parseLeaf(fields: Fields, path: string, defaults: Defaults): Leaf {
  if ('trait' in fields) {
    return parseForm(TraitSegment, fields, path, (form) => ({
      trait: form.trait,
      values: form.in?.map(String),
    }));
  }
  if ('funnel' in fields) {
    return parseForm(FunnelSegment, fields, path, ({ funnel, within = DEFAULT_FUNNEL_DAYS, ...range }) => ({
      steps: funnel,
      range: resolveRange(range, defaults.today),
      within,
    }));
  }
  return parseForm(Selection, fields, path, (selection) => {
    if (selection.from !== undefined || selection.match === 'ever')
      return resolveSelection(selection, defaults);
    throw new InputError('from is required, unless match is "ever"');
  });
}

/** Checks fields against the class that documents them. Each refusal begins with a field, and gains its path. */
export function parseForm<Form, Result>(
  form: Type<Form>,
  fields: Fields,
  path: string,
  resolve: (checked: Form) => Result,
): Result {
  const names = [...inputsOf(form).keys()];
  const unknown = Object.keys(fields).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const known = [...names, ...(form === Selection ? OTHER_FORMS : [])].join(', ');
    throw new InputError(`Unknown field ${quoted(unknown)} in ${path}; the fields are ${known}`);
  }
  try {
    return resolve(checkInput([form], fields) as Form);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${path}.${error.message}`) : error;
  }
}
