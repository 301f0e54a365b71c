import { Injectable } from '@nestjs/common';
import { LIMITS } from '../config/limits';
import { ConflictError, InputError, NotFoundError, quoted } from '../errors';
import { Operation } from '../operations/operation.decorator';
import { Pins } from '../store';
import { NewPin, type Pin, PinChange, type PinList, PinPath } from './pin.dto';

/** Keeps the reports on the dashboard's board, which everyone shares. */
@Injectable()
export class PinService {
  constructor(private readonly pins: Pins) {}

  @Operation()
  async listPins(): Promise<PinList> {
    return { pins: (await this.pins.read()).pins };
  }

  @Operation(NewPin)
  createPin({ name, query }: NewPin): Promise<Pin> {
    return this.pins.change((board) => {
      checkNameIsFree(name, board.pins);
      if (board.pins.length >= LIMITS.pins) {
        throw new InputError(`The limit is ${LIMITS.pins} pins; remove one first`);
      }
      const pin = { id: String(++board.lastId), name, query };
      board.pins.push(pin);
      return pin;
    });
  }

  @Operation(PinPath, PinChange)
  updatePin({ id, name, query, position }: PinPath & PinChange): Promise<Pin> {
    return this.pins.change(({ pins }) => {
      const place = pins.findIndex((pin) => pin.id === id);
      if (place < 0) throw new NotFoundError(`There is no pin ${quoted(id)}; it may have been removed`);
      const [pin] = pins.splice(place, 1) as [Pin];
      pin.name = name ?? pin.name;
      pin.query = query ?? pin.query;
      checkNameIsFree(pin.name, pins);
      pins.splice(position ?? place, 0, pin);
      return pin;
    });
  }

  @Operation(PinPath)
  deletePin({ id }: PinPath): Promise<void> {
    return this.pins.change((board) => {
      board.pins = board.pins.filter((pin) => pin.id !== id);
    });
  }
}

function checkNameIsFree(name: string, pins: readonly Pin[]): void {
  if (pins.some((pin) => pin.name === name)) {
    throw new ConflictError(`There is already a pin named ${quoted(name)}; choose another name`);
  }
}
