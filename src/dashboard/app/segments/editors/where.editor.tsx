import type { JSX } from 'preact';
import { Adder } from '../../controls/picker';
import { useService } from '../../service/service-context';
import type { Selection } from '../segment-tree';
import { ValueChips } from './value-chips';

interface Props<Leaf> {
  leaf: Leaf;
  /** The words before the property's name. */
  lead: string;
  onChange: (leaf: Leaf) => void;
}

/**
 * Narrows visits to some values of one property. The first value is chosen among those of all properties,
 * and with the last one removed, every visit counts again.
 */
export function WhereEditor<Leaf extends Pick<Selection, 'where'>>({
  leaf,
  lead,
  onChange,
}: Props<Leaf>): JSX.Element {
  const given = Object.entries(leaf.where ?? {});
  const isNarrowed = given.length > 0;
  const chosenOf = (name: string): string[] => given.find(([one]) => one === name)?.[1].map(String) ?? [];
  const offered = useService()
    .properties.filter(({ name }) => !isNarrowed || given[0]![0] === name)
    .flatMap(({ name, values }) =>
      values.filter((value) => !chosenOf(name).includes(value)).map((value) => ({ name, value })),
    );

  function change(name: string, values: string[]): void {
    const left = Object.entries({ ...leaf.where, [name]: values }).filter(([, some]) => some.length > 0);
    onChange({ ...leaf, where: left.length > 0 ? Object.fromEntries(left) : undefined });
  }

  function add(index: string): void {
    const { name, value } = offered[Number(index)]!;
    change(name, [...chosenOf(name), value]);
  }

  return (
    <>
      {given.map(([name]) => (
        <ValueChips
          key={name}
          lead={`${lead} ${name}`}
          values={chosenOf(name)}
          onChange={(values) => change(name, values)}
        />
      ))}
      {(isNarrowed || offered.length > 0) && (
        <Adder
          key="adder"
          label="Property"
          prompt={isNarrowed ? 'or…' : `${lead}…`}
          options={offered.map(({ name, value }, index) => [
            String(index),
            isNarrowed ? value : `${name}: ${value}`,
          ])}
          onAdd={add}
        />
      )}
    </>
  );
}
