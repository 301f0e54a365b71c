import { Injectable } from '@nestjs/common';
import { chunksOf, sumOf } from '../../lists';
import { AGAIN, retry } from '../../retry';
import { digitsOf, MAX_WIDTH } from '../../sets/trait';
import { SetReader } from '../work/reader';
import { WHILE_TRAITS_GROW } from './outdated';
import { TraitCatalog } from '../kinds/traits/trait-catalog';

/** Reads one user's traits. */
@Injectable()
export class TraitReader {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly sets: SetReader,
  ) {}

  /** The value of each trait that the user has, by name. A user with no offset has none. */
  async ofUser(offset: number | undefined, signal?: AbortSignal): Promise<Record<string, string>> {
    return offset === undefined ? {} : retry(WHILE_TRAITS_GROW, () => this.read(offset, signal));
  }

  private async read(offset: number, signal?: AbortSignal): Promise<Record<string, string> | typeof AGAIN> {
    const traits = await this.catalog.all();
    if (traits.length === 0) return {};
    const digits = await this.sets.contains(traits.flatMap(digitsOf), [offset], signal);
    const numbers = chunksOf(digits, MAX_WIDTH).map((own) =>
      sumOf(own.map(([isSet], place) => Number(isSet) << place)),
    );
    if (traits.some(({ values }, index) => numbers[index]! > values.length)) return AGAIN;
    return Object.fromEntries(
      traits.flatMap(({ name, values }, index) =>
        numbers[index] ? [[name, values[numbers[index] - 1]!]] : [],
      ),
    );
  }
}
