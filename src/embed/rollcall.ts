import type { Client, Recorder } from '../client';

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging, @typescript-eslint/no-extraneous-class */

/** Every method of the typed client, and the recorder's `track` and `flush`. */
export interface Rollcall extends Client, Pick<Recorder, 'track' | 'flush'> {}

/** A class as well, so that Nest can inject it by its type. */
export abstract class Rollcall {}
